import io
import zipfile

import pytest

from forecasting.errors import InputError
from forecasting.ui import downloads


@pytest.mark.parametrize("large", [False, True])
def test_a_zip_is_sent_before_its_last_piece_is_made_and_opens_whole(large):
    made = []

    def pieces():
        for number in range(50):
            made.append(bytes([number]) * 10_000)
            yield made[-1]

    stream = downloads.zipped({"a.csv": pieces(), "b": [b"x"], "empty": []}, large)
    first = next(stream)
    assert len(made) == 1
    archive = zipfile.ZipFile(io.BytesIO(first + b"".join(stream)))
    found = {name: archive.read(name) for name in archive.namelist()}
    assert found == {"a.csv": b"".join(made), "b": b"x", "empty": b""}


def test_an_unknown_token_and_a_refused_export_are_told_in_plain_text():
    def refuse():
        raise InputError("<b>sales.csv</b> has changed.")

    token = downloads.new_token()
    assert downloads.response(token).status_code == 404
    downloads.address(token, downloads.Offer("a.zip", refuse, large=False))
    answer = downloads.response(token)
    assert (answer.media_type, answer.body) == ("text/plain", b"<b>sales.csv</b> has changed.")
