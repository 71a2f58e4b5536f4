"""Keys that leave results alone: hardware, paths, notes and logging. Each fork spells them its own way.

A key is judged by its words and by its value, so that `log_dir` counts and `log_std` or `use_path: true` do
not. A doubtful key is left out: it then splits seeds, which the import says, and pools nothing wrongly.
"""

import re
from typing import Any

_HARDWARE = r"""
    .*(gpu|cuda|cudnn|device|cpu|slurm|hostname).* | (?!.*rollout).*thread.* | (n|num|max)_?(workers|cores)
    | ((.*_)?(host|server|port|mps|tpu)|machine|pid)(_(id|name))?
    | local_rank | node_?(name|list) | pin_memory
"""
_LOGGING = r"""
    .*(wandb|tensorboard|mlflow|neptune|verbos).* | (use|no)_(tb|comet) | tb_log.* | debug(_mode)?
    | (use_|no_)?(save|print|logging|logger|render)(_.*)? | (.*_)?log_?level
    | (.*_)?(log|checkpoint|ckpt)(_.*)?(interval|freq|frequency|every)
    | evaluate | load_step | replay_prefix | window_size_[xy]
"""
_NUMBERING = r"""
    (repeat|run|job|exp|experiment|trial|sweep|project)_?(id|idx|index|name|no|number) | group_name
    | unique_token | hypergroup | uuid | (.*_)?time_?stamp | (start_)?date(_?time)?
"""
_NOTE = "(note|comment|remark|description|desc|memo|tag|label|doc)s?"
_ALWAYS = re.compile(f"{_HARDWARE} | {_LOGGING} | {_NUMBERING} | {_NOTE}", re.VERBOSE)
_IF_TEXT = re.compile(f"(.*_|exp|run){_NOTE}|project|user(_?name)?|author|exp|experiment")
_PATH = re.compile(
    r"(.*(path|dir|directory|folder|file_?name)|(.*_|log|out)?(file|root|url))s?(_?(name|prefix))?|path_to_.*"
)
_PATH_VALUE = re.compile(r"(/|~/|\.\.?[/\\]|[A-Za-z]:[/\\])\S")
_INPUT = re.compile(r"pre_?train|(^|_)(load|resume|restore|init|teacher|expert|demo|dataset|offline)")
_AMOUNT = re.compile(r"(^|_)per_(gpu|cuda|device|cpu|core|thread|worker|host|node)")
_RESOURCE = re.compile(r"(^|_)(gpus?|cpus?|cores|threads|mem|memory|jobs|runs|tasks|ntasks)_per_")
_LONGEST_KEY = 200  # The patterns take more than linear time.


def _words(key: str) -> str:
    """`trainer.gpuID` and `trainer.GPU-id` both as `trainer_gpu_id`."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", key[-_LONGEST_KEY:])
    return "_".join(re.findall(r"[a-z]+|[0-9]+", spaced.lower()))


def _spellings(key: str) -> list[str]:
    return [_words(key), _words(key.rpartition(".")[2])]


def _is_text(value: Any) -> bool:
    return all(item is None or isinstance(item, str) for item in (value if type(value) is list else [value]))


def _is_path(key: str, value: Any) -> bool:
    looks_like_one = isinstance(value, str) and _PATH_VALUE.match(value)
    return bool(looks_like_one) or (_is_text(value) and any(map(_PATH.fullmatch, _spellings(key))))


def names_an_input(key: str, value: Any) -> bool:
    """Whether the run starts from a file, such as a model. That it does matters, but not where it lay."""
    return bool(value and _is_path(key, value) and (key == "checkpoint_path" or _INPUT.search(_words(key))))


def is_incidental(key: str, value: Any, seed: int) -> bool:
    if key == "name" or names_an_input(key, value):
        return False
    spellings = _spellings(key)
    if _AMOUNT.search(spellings[0]) and not _RESOURCE.search(spellings[1]):  # such as batch_size_per_gpu
        return False
    return (
        _is_path(key, value)
        or any(map(_ALWAYS.fullmatch, spellings))
        or (_is_text(value) and any(map(_IF_TEXT.fullmatch, spellings)))
        or key == "env_args.seed"
        or (spellings[1].endswith("seed") and str(value) == str(seed))
    )
