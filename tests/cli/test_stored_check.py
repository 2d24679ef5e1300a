"""Which check a command with no FILE takes, and whether it says so."""

import pytest

from tests.quality_tables import weeks

LAST = 'Using the check "Check" of "other.csv", which was used last.'


@pytest.fixture
def calibrate(command):
    def add(file, rates, more=""):
        weeks(rates).write_csv(file)
        assert command(f"calibrate {file} --labels ok --judge column:judge {more}").status == 0

    return add


@pytest.mark.parametrize("line", ["run", "calibrate", "watch --time time", "export out.csv"])
def test_a_choice_among_several_is_told(command, calibrate, line):
    calibrate("weeks.csv", [0.8] * 2)
    assert "Using the check" not in command(line).err
    calibrate("other.csv", [0.7] * 3)
    assert f"{LAST} Choose one with --name" in command(line).err
    assert f"{LAST} Give it a name of its own" in command(f"{line} --name Check").err


def test_a_job_that_names_its_check_gets_its_alert_whatever_was_used_since(command, calibrate):
    calibrate("weeks.csv", [0.8] * 4 + [0.4], "--name weekly")
    calibrate("other.csv", [0.7] * 3)
    done = command("watch --name weekly --time time")
    assert (done.status, "Using the check" in done.err) == (1, False)
