"""A large upload, which SQLite copies from its log to its main file after the answer."""

import pytest

import servers


def test_a_large_upload_is_stored_whole_and_erased_whole(tmp_path, compiled_core):
    content = b"y,note\n" + b"1,confidential\n3,confidential\n" * 200_000

    def is_on_disk():
        return any(b"confidential" in file.read_bytes() for file in tmp_path.glob("*.sqlite*"))

    with servers.local_service(tmp_path, workers=1) as service:
        dataset = service.upload(content)
        assert (dataset["n_rows"], dataset["columns"][0]["mean"]) == (400_000, pytest.approx(2))
        assert is_on_disk()
        service.api.delete(f"/datasets/{dataset['id']}").raise_for_status()
        assert not is_on_disk()
