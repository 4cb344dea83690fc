"""Sentences that the default report leaves out."""


class Detail(str):
    """A note, a hint or a caution that needs no action now. The JSON has it, and the text only with `--details`."""

    __slots__ = ()
