"""Logs with made-up secrets, hosts and paths planted around real captures."""

import string
from dataclasses import dataclass

from tests.paths import FIXTURES

LINES = (
    "$ {name}={secret} ncu {path}/train --key {secret} --warps {n}",
    "+ ncu --set full -o {path}/prof python {path}/run.py --token={secret} -n {n}",
    "{user}@{host}:{path}$ ncu ./app_{side} --password {secret}",
    "root@{host}:~# ncu ./app {secret} {n}",
    "# ncu ./app -k {secret}",
    "srun -w {host} ncu ./bench_{side} {secret}",
    "export {name}={secret}",
    "Running {side} on {host}:",
    "=== {host} ===",
    "### {side} on {host}.corp.example",
    "**{side}, {name}={secret}**",
    "[{path}/{side}/build]",
    "Loading the checkpoint from {path}/model_v{n}.pt",
    "Authorization: Bearer {secret}",
    "connecting to postgres://{user}:{secret}@{host}:5432/db",
    "K={n}{secret} {side}:",
    "wrote {path}/__pycache__/a.pyc {n}",
    "Host  {host}.corp.example  {path}\nPid  {n}  {n}",
    "==ERROR== Failed to open {path}/prof.ncu-rep on {host}",
    "==ERROR== Unable to launch {path}/app --key {secret}",
    "==ERROR== {secret}",
    "==WARNING== {host} has no {path}",
    "==PROF== Report: {path}/{host}.ncu-rep",
    "==1234== Error: cannot read {path}/{secret}",
)
TAGS = ("{host}: ", "[{host}:0{n}] ", "[pod/{host}/main] ", "{host}.corp.example {n}: ", "{user}@{host} | ", "{ip}: ")
CAPTURES = ("l1_reuse_w16", "l1_reuse_w64", "triad_w32")


@dataclass
class Planter:
    rng: object

    def __post_init__(self):
        self.planted = set()

    def _make(self, alphabet, length):
        word = "".join(self.rng.choices(alphabet, k=length))
        self.planted.add(word.casefold())
        return word

    def _fill(self, template, side):
        rng, lower = self.rng, string.ascii_lowercase
        alphabet = rng.choice([lower, string.ascii_uppercase, string.hexdigits, string.ascii_letters + string.digits])
        host = rng.choice([f"gpu-node-{rng.randrange(10, 99)}", f"a100-{rng.randrange(10, 99)}", None])
        ip = f"10.{rng.randrange(99)}.0.{rng.randrange(99)}"
        self.planted |= {host or ip, ip}
        return template.format(
            name=rng.choice(["API_KEY", "HF_TOKEN", "X"]),
            secret=self._make(alphabet, rng.choice([8, 12, 40])),
            host=host or self._make(lower, 7),
            ip=ip,
            user=self._make(lower, 7),
            path=rng.choice(["/home/{}/{}", "C:\\Users\\{}\\{}", "~/{}/{}"]).format(
                *(self._make(lower, 7) for _ in "ab")
            ),
            n=rng.choice([1, 32, 64]),
            side=side,
        )

    def make_run(self, capture, form, side="job"):
        """One run's output, with a few planted lines above, amid and below it."""
        rng = self.rng
        text = (FIXTURES / f"{capture}.{form}").read_text()
        text = text.replace("127.0.0.1", self._fill("{host}", side))
        lines = [line for line in text.splitlines() if not line.startswith("==PROF==")]
        if rng.random() < 0.2:  # a row that breaks off
            lines[-1] = lines[-1][: len(lines[-1]) // 2]
        if rng.random() < 0.5:
            lines.insert(0, self._fill(f"==PROF== Connected to process {rng.randrange(9999)} ({{path}}/app)", side))
        for place in (0, 0, rng.randrange(len(lines)), len(lines) + 3):
            lines.insert(place, self._fill(rng.choice(LINES), side))
        return "\n".join(lines) + "\n"

    def make_log(self):
        """Several runs one after another, or several ranks under their tags, or only errors."""
        rng = self.rng
        form = rng.choice(["details.txt", "basic.csv"])
        sides = rng.choice([("old", "new", "newer"), ("job",) * 3])
        runs = [self.make_run(capture, form, side) for capture, side in zip(CAPTURES, sides, strict=True)]
        runs = runs[: rng.randint(1, 3)]
        if rng.random() < 0.1:
            runs = ["".join(self._fill(line, "job") + "\n" for line in rng.sample(LINES, 8))]
        if rng.random() < 0.4:
            style = rng.choice(TAGS)
            tags = [self._fill(style, "job") for _ in runs]
            runs = ["".join(tag + line for line in run.splitlines(True)) for tag, run in zip(tags, runs, strict=True)]
        return "".join(runs)

    def find_leaks(self, output):
        output = output.replace("\\", "").replace("\u2060", "").casefold()
        return sorted(word for word in self.planted if word in output)
