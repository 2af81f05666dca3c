from collections.abc import Callable, Collection, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any, NamedTuple
import copy, linecache, numbers, numpy as np, re, sys, threading, traceback, unicodedata, warnings
RELATIVE_TOLERANCE = 1e-06
ABSOLUTE_TOLERANCE_FACTOR = 1e-08
MAX_ITEM_COUNT = 1000000
MAX_NESTING_DEPTH = 20
UNEXPLAINED = 'is not the expected value'
class UnserializableValue(NamedTuple):
    description: str
def to_canonical_value(value):
    try:
        return _plain(value, [MAX_ITEM_COUNT], 0)
    except OverflowError:
        return UnserializableValue(f'too large ({describe_type(value)})')
def _plain(value, room, depth):
    kind = type(value)
    if value is None or kind in (float, bool, UnserializableValue):
        return value
    if isinstance(value, np.ndarray | np.generic) or (hasattr(kind, '__array__') and (not callable(value))):
        array = np.asarray(value)
        _take(room, array.size, depth)
        if array.dtype.kind not in 'biufc':
            return _plain(array.tolist(), room, depth + 1)
        if array.dtype.char in 'gG':
            array = array.astype(float if array.dtype.kind == 'f' else complex)
        return array.copy() if array.ndim else array.item()
    if isinstance(value, int) and abs(value) < 2 ** 63:
        return int(value)
    if isinstance(value, numbers.Number):
        return complex(value) if isinstance(value, complex) else float(value)
    standard = kind.__module__ in ('builtins', 'collections', 'array') and isinstance(value, Collection)
    if not standard and (not isinstance(value, str | tuple | list | dict | Set)):
        return value
    _take(room, len(value), depth)
    if isinstance(value, str | bytes):
        return value if isinstance(value, bytes) else value.encode(errors='replace').decode()
    if isinstance(value, Mapping):
        return {_plain(key, room, depth + 1): _plain(item, room, depth + 1) for key, item in value.items()}
    kinds = set(map(type, value))
    flat = kinds <= {float} or (kinds == {int} and -2 ** 63 < min(value) <= max(value) < 2 ** 63)
    items = list(value) if flat else [_plain(item, room, depth + 1) for item in value]
    return set(items) if isinstance(value, Set) else tuple(items) if isinstance(value, tuple) else items
def _take(room, count, depth):
    room[0] -= count
    if room[0] < 0 or depth > MAX_NESTING_DEPTH:
        raise OverflowError
def as_array(value):
    try:
        if not _numeric(value):
            return None
        array = np.asarray(value)
    except ValueError:
        return None
    return array.astype(int) if array.dtype.kind == 'b' else array if array.dtype.kind != 'O' else None
def _numeric(value):
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in 'biufc'
    return all(map(_numeric, value)) if isinstance(value, list | tuple) else isinstance(value, int | float | complex)
def as_choices(value):
    if isinstance(value, np.ndarray):
        value = value.ravel().tolist()
    items = value if type(value) in (list, tuple, set) else [value]
    words = ' '.join((str(item) if isinstance(item, int | float | str) else '?' for item in items))
    words = unicodedata.normalize('NFKC', words).replace('、', ',')
    chosen = [re.fullmatch('([0-9]{1,4})(\\.0*)?', word) for word in re.findall('[^\\s,;()\\[\\]{}]+', words)]
    return {int(match[1]) for match in chosen if match} if all(chosen) else None
def describe_type(value):
    if isinstance(value, UnserializableValue):
        return value.description
    if isinstance(value, np.ndarray) and value.ndim:
        return f'an array of shape {value.shape}'
    if isinstance(value, list | tuple | set | dict):
        return f'a {type(value).__name__} of length {len(value)}'
    if isinstance(value, numbers.Number | np.ndarray):
        return 'a single number'
    names = {'NoneType': 'None', 'str': 'a string', 'generator': 'a generator', 'function': 'a function'}
    return names.get(type(value).__name__, f'an object of type {type(value).__name__}')
def format_value(value):
    if isinstance(value, np.ndarray) and 0 < value.size <= 100:
        value = value.tolist()
    if type(value) in (list, tuple) and len(value) <= 100:
        items = ', '.join(map(format_value, value))
        return (f'[{items}]' if isinstance(value, list) else f'({items})')[:800]
    if isinstance(value, dict) and len(value) <= 100:
        return '{' + ', '.join((f'{format_value(key)}: {format_value(item)}' for key, item in value.items()))[:800] + '}'
    if isinstance(value, float | complex):
        return f'{value + 0:.7g}'
    if isinstance(value, np.ndarray) and value.shape == (0,):
        return '[]'
    return repr(value)[:100] if value is None or isinstance(value, int | str) else f'<{describe_type(value)}>'
class ExpectedValue:
    def __init__(self, value, normalize=None):
        self.value, self.normalize = (value, normalize)
        self.array = None if isinstance(value, tuple) else as_array(value)
        self.parts: dict[Any, ExpectedValue] | None = None
        if self.array is not None:
            self.target = normalize(self.array) if normalize else self.array
            self._exact = None if np.isnan(self.target).any() else self.target.tobytes()
            sizes = np.where(np.isfinite(self.target), np.abs(self.target), 0.0)
            exact = self.target.dtype.kind in 'iu'
            floor = ABSOLUTE_TOLERANCE_FACTOR * (sizes.max(initial=0) or 1.0)
            self.tolerance = RELATIVE_TOLERANCE if exact else RELATIVE_TOLERANCE * sizes + floor
        elif isinstance(value, dict | list | tuple) and (not isinstance(value, UnserializableValue)):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            self.parts = {key: ExpectedValue(item, normalize) for key, item in items}
    def difference(self, got, form_only=False, explain=True):
        if self.array is not None:
            return self._array_difference(got, self.array, form_only, explain)
        if self.parts is not None:
            return self._parts_difference(got, self.parts, form_only)
        if type(got) is not type(self.value):
            return self._wrong_form(got)
        return '' if form_only or got == self.value else UNEXPLAINED
    def _wrong_form(self, got):
        wanted = describe_type(self.value if self.array is None else self.array)
        return f'is {describe_type(got)}, but should be {wanted}' + (' (is `return` missing?)' if got is None else '')
    def _parts_difference(self, got, parts, form_only):
        if isinstance(self.value, dict):
            if not isinstance(got, dict):
                return self._wrong_form(got)
            if got.keys() != parts.keys():
                return f'should have the keys {format_value(list(parts))}'
        else:
            if isinstance(got, np.ndarray) and got.size == len(parts):
                got = got.ravel()
            is_sequence = type(got) in (list, tuple) or (isinstance(got, np.ndarray) and got.ndim)
            if not is_sequence or len(got) != len(parts):
                return self._wrong_form(got)
        for key, part in parts.items():
            if (difference := part.difference(got[key], form_only)):
                label = repr(key) if isinstance(self.value, dict) else f'{key + 1} of {len(parts)}'
                return f'has a part ({label}) that {difference}'
        return ''
    def _array_difference(self, got, wanted, form_only, explain):
        array = as_array(got)
        if array is None:
            return self._wrong_form(got)
        if array.shape != wanted.shape:
            packaging = array.ndim != wanted.ndim and wanted.ndim <= 2
            if not packaging or array.squeeze().shape != wanted.squeeze().shape:
                return self._wrong_form(array) + _shape_hint(array.shape, wanted.shape)
            array = array.reshape(wanted.shape)
        if form_only:
            return ''
        array = self.normalize(array) if self.normalize else array
        return '' if self._close(array) else self._pattern(array) if explain else UNEXPLAINED
    def _close(self, array):
        if array.dtype == self.target.dtype and array.tobytes() == self._exact:
            return True
        near = np.abs(array - self.target) <= self.tolerance
        return bool(near.all() or (near | (array == self.target)).all())
    def _pattern(self, array):
        target = self.target
        if np.isnan(array).any():
            return 'contains NaN: look for 0/0, inf - inf, or the logarithm or root of a negative number'
        if np.isinf(array).any() and np.isfinite(target).all():
            return 'contains an infinity: look for an overflow, a division by zero or log(0)'
        if self._close(-1.0 * array):
            return 'has the wrong sign'
        if array.ndim == 2 and array.shape == array.T.shape and self._close(array.T):
            return 'is transposed'
        if array.dtype.kind in 'iu' and target.dtype.kind == 'f' and (array == np.trunc(target)).all():
            return 'was cut to whole numbers: an integer array cannot hold fractions'
        if np.unique(target[target != 0]).size > 1:
            factor, shift = ((array.sum() / target.sum()).real, (array - target).mean().real)
            if factor and self._close(array / factor):
                return f'is {factor:.6g} times the expected value'
            if self._close(array - shift):
                return f'is off by {shift:+.6g} everywhere'
        return UNEXPLAINED
def _shape_hint(got, wanted):
    if len(wanted) > 1 and got == wanted[::-1]:
        return ': it looks transposed'
    if len(wanted) == 1 and got == wanted * 2:
        return ': a column of shape (n, 1) and a vector of shape (n,) broadcast to n×n'
    return ''
UNSET: Any = object()
class Case:
    def __init__(self, *args, kwargs=None, use=None, gives=UNSET, like=UNSET, raises=None):
        self.args, self.kwargs, self.use = (args, kwargs or {}, use)
        self.gives, self.like, self.raises = (gives, like, raises)
    def call_text(self, name):
        if self.use:
            return self.use.__doc__ or f'this use of {name}'
        arguments = [*map(format_value, self.args), *(f'{key}={format_value(value)}' for key, value in self.kwargs.items())]
        return f"{name}({', '.join(arguments)})"
class CallResult(NamedTuple):
    value: Any = None
    raised: tuple[str, ...] = ()
    text: str = ''
    place: str = ''
    changed: str = ''
class Forbidden(BaseException):
    pass
def capture_exception(error, locate):
    frames = reversed(list(traceback.walk_tb(error.__traceback__)))
    place = next(filter(None, (locate(frame.f_code.co_filename, line) for frame, line in frames)), '')
    return CallResult(None, tuple((kind.__name__ for kind in type(error).__mro__)), to_canonical_value(str(error)[:300]), place)
def run_case(answer, case, forbid, locate):
    used: list[str] = []
    def refuse(frame, event, _):
        name, file = (frame.f_code.co_name, frame.f_code.co_filename)
        if name in forbid and (not locate(file, frame.f_lineno)):
            used.append(name)
            raise Forbidden(name)
    args = [_copy(value) for value in case.args]
    kwargs = {key: _copy(value) for key, value in case.kwargs.items()}
    tracer = sys.gettrace()
    try:
        if forbid:
            sys.settrace(refuse)
            threading.settrace(refuse)
        value = to_canonical_value(case.use(answer) if case.use else answer(*args, **kwargs))
        if used:
            raise Forbidden(used[0])
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return capture_exception(error, locate)
    finally:
        if forbid:
            sys.settrace(tracer)
            threading.settrace(tracer)
    for position, before in enumerate(case.args):
        if _differs(before, args[position]):
            return CallResult(value, changed=f'number {position + 1}')
    return CallResult(value, changed=next((f'`{key}`' for key in kwargs if _differs(case.kwargs[key], kwargs[key])), ''))
def _copy(value):
    if isinstance(value, np.ndarray):
        return value.copy()
    return value if isinstance(value, int | float | str) or callable(value) else copy.deepcopy(value)
def _differs(before, after):
    if isinstance(before, np.ndarray) and isinstance(after, np.ndarray):
        return before.shape != after.shape or before.tobytes() != after.tobytes()
    if isinstance(before, dict) and isinstance(after, dict):
        return _differs(list(before.items()), list(after.items()))
    if isinstance(before, list | tuple) and isinstance(after, list | tuple):
        return len(before) != len(after) or any(map(_differs, before, after))
    return before is not after and (type(before) is not type(after) or bool(before != after))
@dataclass
class ExerciseSpec:
    name: str
    examples: Sequence[Case] = ()
    forbid: Sequence[str] = ()
    normalize: Callable[[np.ndarray], np.ndarray] | None = None
    options: int = 0
    several: bool = False
    @property
    def secret(self):
        return bool(self.options) or any((case.like is not UNSET for case in self.examples))
    def fault(self, outcome, case, expected, form_only=False):
        if case.raises and case.raises.__name__ in outcome.raised:
            return ''
        if outcome.raised:
            return format_error(outcome)
        if case.raises:
            return f'It should raise {case.raises.__name__}, but returns {describe_type(outcome.value)}.'
        if self.options:
            return self._choice_fault(outcome.value, expected.value, form_only)
        if (difference := expected.difference(outcome.value, form_only)):
            return f'The result {difference}.'
        return outcome.changed and f'It changes its argument {outcome.changed}. Work on a copy.'
    def _choice_fault(self, value, right, form_only):
        chosen = as_choices(value)
        if not chosen or not chosen <= set(range(1, self.options + 1)) or (len(chosen) > 1 and (not self.several)):
            form = 'a list of numbers' if self.several else 'one number'
            return f'The answer should be {form} from 1 to {self.options}.'
        return '' if form_only or chosen == as_choices(right) else 'That is not the right choice.'
    @np.errstate(all='ignore')
    def find_example_failure(self, outcomes):
        for case, outcome in zip(self.examples or [Case(like=None)], outcomes, strict=True):
            form_only = case.like is not UNSET
            expected = ExpectedValue(case.like if form_only else to_canonical_value(case.gives), self.normalize)
            lines = [self.fault(outcome, case, expected, form_only)]
            if lines[0]:
                if self.examples:
                    lines.append(f'  call:     {case.call_text(self.name)}')
                if not (outcome.raised or form_only or case.raises or (not expected.difference(outcome.value))):
                    lines += [f'  yours:    {format_value(outcome.value)}', f'  expected: {format_value(expected.value)}']
                return '\n'.join(lines)
        return ''
def is_not_implemented(outcome):
    return 'NotImplementedError' in outcome.raised
def format_error(outcome):
    at = f'\n  at {outcome.place}' if outcome.place else ''
    if 'Forbidden' in outcome.raised:
        return f'It calls `{outcome.text}` (perhaps indirectly), which this exercise asks you to do without.{at}'
    if is_not_implemented(outcome):
        return f'It reaches a `raise NotImplementedError`, which marks unwritten code.{at}'
    if 'RecursionError' in outcome.raised:
        return f'It hit the recursion limit: a function keeps calling itself.{at}'
    return f"It raises {outcome.raised[0]}{(': ' + outcome.text.strip() if outcome.text else '.')}{at}"
_unfinished: set[str] = set()
def try_examples(rules, namespace):
    _unfinished.add(rules.name)
    answer = namespace.get(rules.name)
    if answer is None:
        return ('not started', '')
    functions = [*namespace.values(), *getattr(answer, '__dict__', {}).values()]
    own_files = {item.__code__.co_filename for item in functions if getattr(item, '__globals__', None) is namespace}
    def locate(file, line):
        return f'line {line}: {linecache.getline(file, line).strip()}' if file in own_files else ''
    with warnings.catch_warnings():
        warnings.simplefilter('ignore')
        outcomes = [run_case(answer, case, rules.forbid, locate) for case in rules.examples] or [CallResult(to_canonical_value(answer))]
    called = getattr(getattr(answer, '__code__', None), 'co_names', ())
    if all(map(is_not_implemented, outcomes)) and (not any((hasattr(namespace.get(name), '__code__') for name in called))):
        return ('not started', '')
    if (fault := rules.find_example_failure(outcomes)):
        causes = [name for name in called if name in _unfinished and name != rules.name]
        return ('wrong', f'It calls `{causes[0]}`, which is not right yet: start there. {fault}' if causes else fault)
    _unfinished.remove(rules.name)
    return ('passed', 'The answer has the right form. Its value is graded later.' if rules.secret else '')
def check(name, *examples, **rules):
    status, message = try_examples(ExerciseSpec(name, examples, **rules), sys._getframe(1).f_globals)
    headline = {'passed': 'looks good.', 'wrong': 'not right yet.'}.get(status, 'not started.')
    print(f'{name}: {headline} {message}'.rstrip())
