from tests.benchmarks.bench import open_bench
from tests.benchmarks.options import parse_options
from tests.benchmarks.sections import SECTIONS


def test_the_bots_counts_agree_with_gits_on_a_generated_history(tmp_path):
    # Enough commits for the index to be sealed and read back from the database.
    options = parse_options(["--generate", "700", "--questions", "4", "--work", str(tmp_path)])
    with open_bench(options) as bench:
        figures = {row.work: row.figure for row in SECTIONS["questions"](bench)}
        assert bench.repository.commits == 700
    assert figures["Counts against git's"] == "24 equal, 0 different by design, 0 wrong, 0 declined"
