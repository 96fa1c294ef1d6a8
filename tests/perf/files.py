"""How fast files are read, beside csv.DictReader alone on the same bytes."""

import csv
import io
import time

from claims.formats.claim_files import read_claims
from claims.formats.ratings import read_ratings
from claims.formats.sentences import split_sentences


def seconds(work, given):
    start = time.process_time()
    work(given)
    return time.process_time() - start


def dict_reader(content):
    for _ in csv.DictReader(io.StringIO(content.decode())):
        pass


def main():
    ratings = "claim,agent,value\n" + "".join(
        f"c{n // 10},a{n * 7 % 200},{n % 11 / 10}\n" for n in range(1_000_000)
    )
    claims = "claim,speaker,claimed_on,tags,views\n" + "".join(
        f"Made-up town {n} has {n % 97} bridges.,Blog {n % 50},2024-03-14,roads,{n}\n"
        for n in range(100_000)
    )
    for name, read, text, target in (
        ("1,000,000 ratings", read_ratings, ratings, 4),
        ("100,000 claims", read_claims, claims, 25),
    ):
        ours, peer = (
            min(seconds(work, text.encode()) for _ in range(3)) for work in (read, dict_reader)
        )
        print(f"{name}: {ours:.1f} s, {ours / peer:.1f} × csv.DictReader (target {target})")
    speech = "Dr. Oak said that U.S. ice floats. [Applause] Does it? " * 1_000
    growth = seconds(split_sentences, speech * 10) / seconds(split_sentences, speech)
    print(f"Sentences, ten times the text: {growth:.1f} × the time (target 12)")


if __name__ == "__main__":
    main()
