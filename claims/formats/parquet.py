"""Parquet files to records, with the `parquet` extra."""

from collections.abc import Iterator
from typing import BinaryIO

from claims.errors import InputError
from claims.formats.files import LARGEST_FILE
from claims.formats.json_records import checked_record
from claims.formats.problems import Report
from claims.formats.tables import Record


def parquet_records(file: BinaryIO, report: Report) -> Iterator[Record]:
    try:
        import pyarrow.parquet
    except ImportError:
        raise InputError(
            "reading Parquet needs the parquet extra: pip install 'factbench[parquet]'"
        ) from None
    try:
        table = pyarrow.parquet.ParquetFile(file)
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        if any(group.total_byte_size > LARGEST_FILE for group in groups):
            raise InputError("a row group unpacks past the limit of 2 GiB", code="too_large")
        rows = (row for batch in table.iter_batches(batch_size=1024) for row in batch.to_pylist())
        for number, row in enumerate(rows, 1):
            if record := checked_record(f"record {number}", row, report):
                yield record
    except (InputError, MemoryError):
        raise
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"the Parquet file is damaged: {str(error).strip()[:200]!r}") from None
