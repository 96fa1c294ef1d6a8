"""Markdown that anyone may have written: `{% load markup %}`."""

from html import unescape

from django import template
from django.utils.html import strip_tags
from django.utils.safestring import mark_safe
from markdown_it import MarkdownIt

from claims.text import is_web_address

register = template.Library()

# HTML stays text. There are no images, since pages load nothing from elsewhere.
_PARSER = MarkdownIt("js-default", {"breaks": True}).disable("image")
_PARSER.validateLink = lambda url: (  # type: ignore[method-assign]
    is_web_address(url) or url.startswith(("/", "#", "mailto:"))
)


@register.filter
def markdown(text: str) -> str:
    tokens = _PARSER.parse(text)
    for token in tokens:
        if token.tag == "h1":  # the page has its own
            token.tag = "h2"
        token.attrs.pop("style", None)  # of a table's cell, and refused by the pages' policy
        for child in token.children or ():
            if child.type == "link_open":
                child.attrSet("rel", "nofollow")
    return mark_safe(_PARSER.renderer.render(tokens, _PARSER.options, {}))


@register.filter
def unmarked(text: str) -> str:
    """Return the words of a Markdown text without its markup, for an excerpt."""
    return unescape(strip_tags(markdown(text))).strip()
