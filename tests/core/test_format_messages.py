from pathlib import Path

import pytest

from pipeline.core.errors import UserError
from pipeline.core.storage import check_format


@pytest.mark.parametrize(
    ("found", "cause"), [("1", "in quotes"), (None, "does not say"), (2, "has format 2")]
)
def test_a_wrong_format_is_refused_with_its_cause(found, cause):
    with pytest.raises(UserError, match=rf"params\.yaml .*{cause}.* reads format 1"):
        check_format(found, 1, Path("params.yaml"))
