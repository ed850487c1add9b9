import json
import os

from db.score_tables import scores
from tests.evaluation.samples import pair, write


def test_workers_results_get_the_embedded_scores_and_keep_them(cluster, tmp_path):
    corpus = write(tmp_path / "corpus.jsonl", map(pair, range(12)))
    command = ("evaluate", corpus, "--bertscore=none", "--format=json")
    options = ("--mode=extractive", "--extractor=sparse-l1", "--sentences=2")
    alone = os.environ | {"GISTMILL_DATABASE_URL": "", "GISTMILL_BROKER_URL": ""}
    expected = json.loads(cluster.cli(*command, *options, env=alone).stdout)

    cluster.start("--stage=chunk")
    found = json.loads(cluster.cli(*command, *options).stdout)
    assert 0 < found["rouge2"] == expected["rouge2"]
    # Scoring a run again replaces its rows.
    again = json.loads(cluster.cli(*command, "--run", found["run"]).stdout)
    assert again["intervals"] == found["intervals"]
    stored = [json.loads(row.body)["rouge2"] for row in cluster.rows(scores, run_id=found["run"])]
    assert abs(sum(stored) / 12 - found["rouge2"]) < 0.01
