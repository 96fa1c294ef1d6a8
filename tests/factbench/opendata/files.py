"""Reading and forging an export as an outsider would, with the standard library alone."""

import csv
import hashlib
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing, contextmanager


def read_csv(folder, table):
    with (folder / f"{table}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_jsonl(folder, table):
    lines = (folder / f"{table}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def read_sqlite(folder, table):
    with closing(sqlite3.connect(folder / "factbench.sqlite")) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(f"SELECT * FROM {table}")]


def contents(folder):
    """Every byte under a folder, by path, with archives opened."""
    found = {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
    for name in [name for name in found if name.endswith(".zip")]:
        with zipfile.ZipFile(folder / name) as archive:
            found |= {f"{name}/{member}": archive.read(member) for member in archive.namelist()}
    return found


def holders(folder, words):
    return [name for name, data in contents(folder).items() if words.encode() in data]


def copy_of(folder):
    copy = folder.with_name(f"{folder.name}-copy")
    shutil.rmtree(copy, ignore_errors=True)
    return shutil.copytree(folder, copy)


@contextmanager
def manifest_of(folder):
    path = folder / "datapackage.json"
    manifest = json.loads(path.read_text(encoding="utf-8"))
    yield manifest
    path.write_text(json.dumps(manifest), encoding="utf-8")


def rehash(folder):
    with manifest_of(folder) as manifest:
        for resource in manifest["resources"]:
            data = (folder / resource["path"]).read_bytes()
            resource.update(bytes=len(data), hash=f"sha256:{hashlib.sha256(data).hexdigest()}")


@contextmanager
def forging(folder, table):
    """Gives a table's rows to change, then saves them and makes the hashes match."""
    path = folder / f"{table}.csv"
    header = path.read_text(encoding="utf-8").splitlines()[0].split(",")
    rows = read_csv(folder, table)
    yield rows
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, header)
        writer.writeheader()
        writer.writerows(rows)
    rehash(folder)
