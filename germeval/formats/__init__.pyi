from .code_lists import CodeList as CodeList, read_code_list as read_code_list
from .corpora.arff import DataSet as DataSet, read_data_sets as read_data_sets
from .crosswalks import (
    Draft as Draft,
    Suggestion as Suggestion,
    check_new_crosswalk as check_new_crosswalk,
    read_crosswalk as read_crosswalk,
    write_crosswalk as write_crosswalk,
)
from .exclusions import read_label_list as read_label_list
from .io.files import (
    STANDARD_INPUT as STANDARD_INPUT,
    atomic_write as atomic_write,
    format_suffix as format_suffix,
    input_name as input_name,
)
from .io.spool import Spool as Spool
from .options import ReadOptions as ReadOptions, Remembered as Remembered
from .outputs import (
    check_answer_ids as check_answer_ids,
    check_output as check_output,
    write_predictions as write_predictions,
)
from .records.frame_documents import frame_documents as frame_documents
from .records.frames import (
    column_names as column_names,
    columns_of as columns_of,
    plain as plain,
    values_of as values_of,
)
from .records.label_arrays import GivenLabels as GivenLabels
from .records.reading import record_documents as record_documents
from .registry import (
    FOLDER_SUFFIXES as FOLDER_SUFFIXES,
    QUEUE_SUFFIX as QUEUE_SUFFIX,
    REVIEW_SUFFIXES as REVIEW_SUFFIXES,
    Labelled as Labelled,
    feed_planner as feed_planner,
    format_of as format_of,
    is_feed as is_feed,
    shows_status as shows_status,
)
from .relabel import Relabeller as Relabeller, RelabelTable as RelabelTable, relabel_table as relabel_table
from .remembered import remember as remember
from .review_files import holds_review as holds_review
from .review_rows import (
    is_from_review as is_from_review,
    our_cell as our_cell,
    status_of as status_of,
    withdrawal_in as withdrawal_in,
    written_position as written_position,
)
from .scoring_input import Record as Record, read_records as read_records
from .sources import labels_in as labels_in, open_source as open_source, read_documents as read_documents
from .tables.cells import (
    LABEL_SEPARATOR as LABEL_SEPARATOR,
    LabelReader as LabelReader,
    name_with_id as name_with_id,
    scalar_text as scalar_text,
    split_name_and_id as split_name_and_id,
    typed_label as typed_label,
)
from .tables.headings import LONG_TEXT as LONG_TEXT, field_of as field_of
from .tables.layout import Layout as Layout
from .tables.misreads import refuse_garbled as refuse_garbled
from .tables.reading import needs_guard as needs_guard
from .taxonomies import (
    as_taxonomy as as_taxonomy,
    read_taxonomy as read_taxonomy,
    sample_labels as sample_labels,
)
from .uploaded import described_columns as described_columns, own_suffix as own_suffix, sheets_of as sheets_of
