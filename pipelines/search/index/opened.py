"""An index as one process has it open: its encoder, its latest snapshots, and its writes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

from askonce.features.errors import ArgumentError
from askonce.features.text.strings import encodable
from askonce.models.pretrained.presets import Preset
from askonce.pipelines.search.index.database import transaction
from askonce.pipelines.search.index.encoder_choice import EncoderChoice, settings_for
from askonce.pipelines.search.index.schema import Settings
from askonce.pipelines.search.index.snapshot import Snapshot, keep_side_file
from askonce.pipelines.search.index.store import Store

# It imports pandas, which a query does without.
if TYPE_CHECKING:
    from askonce.pipelines.search.index.update import Update

# After a write, one thread reads the new revision for them all.
_BUILDING = Lock()
# A thread whose transaction began just before a write still asks for the revision before it.
_SNAPSHOTS_KEPT = 4
_WRITES_KEPT, _MOST_TOUCHED = 200, 2000


class OpenIndex:
    """It serves many threads. After a write, call `keep_side_file`, there or in the background."""

    def __init__(self, path: Path, choice: EncoderChoice) -> None:
        self.path, self.choice = path, choice
        self._preset: tuple[object, Preset] | None = None
        self._snapshots: dict[str, Snapshot] = {}
        self._own_writes: dict[str, tuple[str, set[int]]] = {}
        """For a revision, the one before it and the texts that it touched."""

    def preset(self, settings: Settings) -> Preset:
        identity = settings.language, settings.effort, settings.probe or settings.sha256
        if not (opened := self._preset) or opened[0] != identity:
            opened = self._preset = identity, self.choice.for_index(self.path, settings)
        return opened[1]

    def snapshot(self, store: Store) -> Snapshot:
        if snapshot := self._snapshots.get(revision := store.revision()):
            return snapshot
        with _BUILDING:
            if not (snapshot := self._snapshots.get(revision)):
                snapshot = Snapshot.of(store, *self._earlier(revision))
                alike = {key: at for key, at in self._snapshots.items() if at.side is snapshot.side}
                self._snapshots = _latest(alike | {revision: snapshot}, _SNAPSHOTS_KEPT)
        return snapshot

    def write(self, planned: Callable[[Store], "Update"], texts: Sequence[str]) -> "Update":
        """Carry out a plan. `texts` decide a new index's language."""
        # The long work comes before the write, so that other writers need not wait for it.
        with transaction(self.path, create=True) as store:
            update, settings = planned(store), None if store.is_new else store.settings
        preset = self.preset(settings) if settings else self.choice.for_new_index(texts)
        vectors = preset.encode(list(update.new_texts.values()))

        with self._revising(create=True) as store:
            if not store.is_new and store.revision() != update.revision:
                update, preset = planned(store), self.preset(store.settings)
                vectors = preset.encode(list(update.new_texts.values()))
            knows_encoder = not store.is_new and store.settings.probe
            store.upgrade(None if knows_encoder else settings_for(preset))
            update.apply(store, vectors)
        return update

    def remove(self, ids: Sequence[str], missing_ok: bool) -> int:
        """How many rows were removed."""
        with self._revising() as store:
            known = [id for id in ids if id == encodable(id) and store.question(id)]
            if not missing_ok and (unknown := sorted(set(ids).difference(known))):
                raise ArgumentError(f"{self.path} has no id {unknown[0]!r}. Nothing was removed.")
            store.upgrade()
            for id in known:
                store.remove(id)
        return len(known)

    @contextmanager
    def annotating(self) -> Iterator[Store]:
        """A write of verdicts or of the profile, which leaves the rows as they are."""
        with transaction(self.path, write=True) as store:
            if store.version == 1:
                store.upgrade()
                store.close_revision()
            yield store

    def keep_side_file(self) -> None:
        """The writer pays for a new one, not the next query."""
        with transaction(self.path) as store:
            keep_side_file(store)

    @contextmanager
    def _revising(self, create: bool = False) -> Iterator[Store]:
        with transaction(self.path, write=True, create=create) as store:
            before = "" if store.is_new else store.revision()
            yield store
            store.close_revision()
            if len(store.touched) <= _MOST_TOUCHED:
                write = {store.revision(): (before, store.touched)}
                self._own_writes = _latest(self._own_writes | write, _WRITES_KEPT)

    def _earlier(self, revision: str) -> tuple[Snapshot | None, set[int] | None]:
        """A snapshot to go on from and, if all writes since were our own, what they touched."""
        writes, touched = self._own_writes, set()
        while revision in writes:
            revision, more = writes[revision]
            touched |= more
            if revision in self._snapshots:
                return self._snapshots[revision], touched
        return next(reversed(self._snapshots.values()), None), None


def _latest(entries: dict[str, Any], count: int) -> dict[str, Any]:
    return dict(list(entries.items())[-count:])
