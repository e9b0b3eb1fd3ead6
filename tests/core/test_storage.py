import json
from concurrent.futures import ThreadPoolExecutor

from pipeline.core.storage import write_json


def test_writers_of_one_file_all_succeed_and_leave_it_whole(tmp_path):
    values = [list(range(size)) for size in range(0, 4_000, 20)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda value: write_json(tmp_path / "shared.json", value), values))
    (path,) = tmp_path.iterdir()
    assert json.loads(path.read_text()) in values
