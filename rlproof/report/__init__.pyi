from .output import html_fragment as html_fragment
from .output import write_report as write_report
from .pdf import TeXError as TeXError
from .signature import is_report as is_report
