"""The ``count`` command."""

from dataclasses import replace

from motifdask.commands.options import SequenceOptions, SequenceSource, argument, option
from motifdask.commands.recipe import Job, command


class CountOptions(SequenceOptions):
    sequences: SequenceSource = argument(
        "FASTA, FASTQ, 2bit, a table of sequences, or regions with --genome."
    )
    k: int = option(6, "k-mer length, 1 to 10.", 1, 10)


@command
def count(options: CountOptions, job: Job) -> str:
    """Count each k-mer in each sequence."""
    from motifdask.core.pieces import per_row
    from motifdask.core.schemas.counts import COUNTED_SEQUENCES, COUNTS
    from motifdask.formats.sequences import read_batches
    from motifdask.kmers import counts

    vocabulary = counts.Vocabulary(options.k, options.strand == "both")
    records = job.pack(
        replace(batch, columns={"gc": per_row(counts.gc_content, batch.sequences)})
        for batch in read_batches(options.sequences, **options.reading(), in_pieces=True)
    )
    ids, lengths = records.ids, records.lengths
    counts.note_short_records(lengths, options.k)
    job.begin(
        sequences=(records.sequences, ids),
        expected_bytes=counts.expected_count_bytes(lengths, vocabulary),
    )
    matrix = counts.count_matrix(records.sequences, vocabulary)
    job.store(
        {
            COUNTED_SEQUENCES: {"id": ids, "length": lengths, "gc": records["gc"]},
            COUNTS: counts.label_counts(matrix, ids, vocabulary.names).to_dataset(),
        }
    )
    return (
        f"Counted {len(vocabulary):,} words of length {options.k} "
        f"in {len(ids):,} sequences ({lengths.sum():,} bp)."
    )
