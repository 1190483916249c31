# Written by `python3 scripts/dev.py docs`.
from crosscheck.backends.backend import Backend as Backend
from crosscheck.engine.invocation import RecordingEmitter as RecordingEmitter
from crosscheck.engine.runtime import Runtime as Runtime
from crosscheck.errors import CrosscheckError as CrosscheckError
from crosscheck.errors import ErrorCode as ErrorCode
from crosscheck.reviews.finding import Finding as Finding
from crosscheck.reviews.result import Review as Review
from crosscheck.tools.checking.audit import audit as audit
from crosscheck.tools.checking.fetch import fetch as fetch
from crosscheck.tools.deliberation.confer import confer as confer
from crosscheck.tools.deliberation.coordinate import coordinate as coordinate
from crosscheck.tools.deliberation.coordinate import triangulate as triangulate
from crosscheck.tools.deliberation.critique import critique as critique
from crosscheck.tools.deliberation.debate import debate as debate
from crosscheck.tools.deliberation.debate import plan as plan
from crosscheck.tools.deliberation.delegate import delegate as delegate
from crosscheck.tools.deliberation.pick import pick as pick
from crosscheck.tools.operating.status import list_providers as list_providers
from crosscheck.tools.operating.status import ping as ping
from crosscheck.tools.reviewing.findings import findings as findings
from crosscheck.tools.reviewing.merge import merge as merge
from crosscheck.tools.reviewing.review import review as review

__version__: str
