"""Made-up ways to disguise copied code. Each keeps the code's behaviour."""

import ast
import random


class _Rewriter(ast.NodeTransformer):
    """Rewrites about half of the constructs that have an equivalent spelling."""

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng

    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt]:
        node = self.generic_visit(node)
        if self._rng.random() < 0.5:
            return node
        name = f"tmp{self._rng.randrange(10**6)}"
        match node:
            case ast.Compare(left, [ast.Lt()], [right]):
                return ast.Compare(right, [ast.Gt()], [left])
            case ast.Compare(left, [ast.Eq()], [right]):
                return ast.Compare(right, [ast.Eq()], [left])
            case ast.If(test, body, [_, *_] as orelse):
                return ast.If(ast.UnaryOp(ast.Not(), test), orelse, body)
            case ast.Return(ast.expr() as value):
                return ast.parse(f"{name} = {ast.unparse(value)}\nreturn {name}").body
            case ast.Assign():
                dead_code = self._rng.choice([f"{name} = 0", "pass", f"if False:\n    print('{name}')"])
                return [*ast.parse(dead_code).body, node]
            case ast.List([], ast.Load()):
                return ast.Call(ast.Name("list"))
        return node


def disguise_code(code: str, exercises: set[str], rng: random.Random) -> str:
    """Return `code` with other names, order, formatting and spellings, and with dead statements."""
    tree = ast.parse(code)
    nodes = list(ast.walk(tree))
    names = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    names |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    names |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    new_names = {name: f"v{rng.randrange(10**6)}" for name in sorted(names - exercises)}
    for node in nodes:
        for field in {ast.Name: ["id"], ast.arg: ["arg"], ast.FunctionDef: ["name"]}.get(type(node), []):
            setattr(node, field, new_names.get(getattr(node, field), getattr(node, field)))
    tree.body.sort(key=lambda node: getattr(node, "name", ""))
    return ast.unparse(ast.fix_missing_locations(_Rewriter(rng).visit(tree)))
