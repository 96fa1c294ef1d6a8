"""The English names of languages, which pages show in place of their BCP 47 tags."""

from functools import lru_cache

SCRIPTS = {
    "arab": "Arabic script",
    "cyrl": "Cyrillic",
    "hans": "Simplified",
    "hant": "Traditional",
    "latn": "Latin script",
}


def language_name(tag: str) -> str:
    """Name a tag, as "Chinese (Traditional)" for zh-Hant. An unknown tag stands for itself."""
    code, *subtags = tag.lower().split("-")
    if not (known := _look_up(code)):
        return tag
    name, _ = known
    details = [SCRIPTS.get(subtag, subtag.upper()) for subtag in subtags]
    return f"{name} ({', '.join(details)})" if details else name


def language_tag(typed: str) -> str:
    """Give the tag of a language that a visitor has named. Anything else is taken for a tag."""
    is_name = len(typed) > 3
    known = _look_up(typed.title()) if is_name else None
    return known[1] if known else typed


@lru_cache(maxsize=1_000)
def _look_up(code_or_name: str) -> tuple[str, str] | None:
    """Give a language's name and its shortest code."""
    import iso639  # its tables take a moment to load, which a server's start need not wait for

    if not iso639.is_language(code_or_name):
        return None
    language = iso639.Lang(code_or_name)
    name = language.name.partition(" (")[0]  # as in "Swahili (macrolanguage)"
    return name, language.pt1 or language.pt3
