import pytest

from rebut.core.errors import SpeakerError


async def failure(call):
    """The error with which a speaker's call ends."""
    with pytest.raises(SpeakerError) as caught:
        await call
    return caught.value
