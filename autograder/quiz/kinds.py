"""The registry of question kinds, and the kinds that a unit lists."""

from autograder.common.errors import KitError
from autograder.curriculum.selection import resolve_name
from autograder.curriculum.units import Unit
from autograder.quiz import gradients, memory, networks, probabilities, shapes
from autograder.quiz.questions import QuestionGenerator

# A file in a unit's directory that lists one key of GENERATORS_BY_KIND per line.
QUIZ_FILE_NAME = "quiz.txt"

# The keys are stored in quiz.txt files and in learners' .makemore/quiz.json, so they must not
# change. A mixed quiz follows this order, so the basics come first.
GENERATORS_BY_KIND: dict[str, QuestionGenerator] = {
    "indexing": shapes.generate_indexing_question,
    "broadcasting": shapes.generate_broadcasting_question,
    "new_tensors": shapes.generate_tensor_literal_question,
    "reductions": shapes.generate_reduction_question,
    "row_sums": probabilities.generate_row_normalization_question,
    "picking_cells": shapes.generate_advanced_indexing_question,
    "matmul": shapes.generate_matmul_question,
    "one_hot": shapes.generate_one_hot_question,
    "softmax": probabilities.generate_softmax_question,
    "lookups": shapes.generate_row_lookup_question,
    "views": shapes.generate_reshape_question,
    "moving_dimensions": shapes.generate_dimension_change_question,
    "cat_and_stack": shapes.generate_cat_or_stack_question,
    "shared_memory": memory.generate_shared_memory_question,
    "weights_and_biases": networks.generate_weight_and_bias_question,
    "losses": networks.generate_cross_entropy_question,
    "who_gets_a_gradient": gradients.generate_leaf_gradient_question,
    "gradients_add_up": gradients.generate_gradient_accumulation_question,
    "linear_layers": networks.generate_linear_layer_question,
    "batch_statistics": networks.generate_batch_statistics_question,
    "batch_norm": networks.generate_batch_norm_question,
    "transposed_matmul": shapes.generate_transposed_matmul_question,
    "gradient_shapes": shapes.generate_gradient_shape_question,
    "grouped_steps": networks.generate_grouped_steps_question,
    "attention": networks.generate_attention_question,
    "attention_heads": networks.generate_attention_heads_question,
    "chunks": networks.generate_chunk_question,
    "recurrent_layers": networks.generate_recurrent_layer_question,
}
ALL_KINDS = tuple(GENERATORS_BY_KIND)


def format_kind_title(kind: str) -> str:
    return kind.replace("_", " ")


def read_unit_question_kinds(unit: Unit) -> list[str]:
    """Return the kinds in the quiz file of `unit`, in order, or [] if it has no such file."""
    path = unit.directory / QUIZ_FILE_NAME
    if not path.is_file():
        return []
    kinds = []
    for line in path.read_text("utf-8-sig", errors="replace").splitlines():
        name = line.partition("#")[0].strip()
        if not name:
            continue
        try:
            kinds.append(resolve_name(name, ALL_KINDS, "kind of question"))
        except KitError as error:
            raise KitError(f"{path}: {error} The kinds are: {', '.join(ALL_KINDS)}.") from None
    return list(dict.fromkeys(kinds))
