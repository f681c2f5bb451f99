"""The user's changes to what a response's values mean."""

from collections.abc import Collection, Sequence

from ceda_core.recipe import Categories, Meanings, ResponseChoice


def with_meanings(old: ResponseChoice | None, column: str, said: Meanings) -> Categories:
    """What is said of a column's values replaces its reference."""
    assert isinstance(old, Categories)
    others = tuple("" if name == column else old.reference_of(name) for name in old.columns)
    reference = others if any(level != "" for level in others) else None
    meanings = old.meanings | {column: said}
    return old.model_copy(update={"reference": reference, "meanings": meanings})


def with_references(
    old: ResponseChoice | None, levels: Sequence[str], moved: Collection[str]
) -> Categories:
    """In the `moved` columns, that replaces what was said of events, but not of unknown values."""
    assert isinstance(old, Categories)
    meanings = {
        name: Meanings(unknown=said.unknown) if name in moved else said
        for name, said in old.meanings.items()
    }
    return old.model_copy(update={"reference": tuple(levels), "meanings": meanings})
