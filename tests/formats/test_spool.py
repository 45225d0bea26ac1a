from contextlib import closing

from germeval.formats.io.spool import Spool


def test_records_come_back_by_rank_and_ties_keep_their_order():
    with closing(Spool("queue.csv")) as spool:
        for record, rank in zip("abcd", [-0.2, -0.9, -0.2, -0.5], strict=True):
            spool.add(record, rank)
        assert list(spool) == list("bdac")
