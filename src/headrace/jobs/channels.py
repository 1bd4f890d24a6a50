"""One try at delivering one notice, by SMTP or HTTP."""

from __future__ import annotations

import base64
import http.client
import json
import smtplib
import ssl
import urllib.error
import urllib.request
from collections.abc import Sequence
from email.errors import MessageError
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import formatdate

from headrace.jobs.messages import paragraphs, payload
from headrace.jobs.notices import Notice
from headrace.project.job import Recipient
from headrace.project.model import Destination, MailServer, Settings

TIMEOUT_SECONDS = 10


class Undelivered(Exception):
    """Its text names no endpoint and no credential, as it is stored."""

    def __init__(self, reason: str, *, worth_retrying: bool) -> None:
        super().__init__(reason)
        self.worth_retrying = worth_retrying


def deliver(settings: Settings, recipient: Recipient, notice: Notice) -> None:
    destination = Destination("email", addresses=(recipient.address,))
    if recipient.channel == "destination":
        destination = settings.destinations[recipient.address]
    try:
        if destination.kind == "email":
            assert settings.mail_server is not None
            _mail(settings.mail_server, destination.addresses, notice)
        else:
            _post(destination, notice)
    except smtplib.SMTPRecipientsRefused as error:
        raise _mail_refused(min(code for code, _ in error.recipients.values())) from None
    except smtplib.SMTPResponseException as error:
        raise _mail_refused(error.smtp_code) from None
    except (OSError, http.client.HTTPException) as error:
        cause = error.reason if isinstance(error, urllib.error.URLError) else error
        if isinstance(cause, ssl.SSLCertVerificationError):
            raise Undelivered("The server's certificate is not trusted", worth_retrying=False) from None
        raise Undelivered(getattr(cause, "strerror", None) or type(cause).__name__, worth_retrying=True) from None
    except (ValueError, IndexError, MessageError):
        raise Undelivered("The address is not valid", worth_retrying=False) from None


def _mail_refused(code: int) -> Undelivered:
    return Undelivered(f"The mail server answered {code}", worth_retrying=code < 500)


def _mail(server: MailServer, addresses: Sequence[str], notice: Notice) -> None:
    texts = paragraphs(notice)
    message = EmailMessage()
    message["Subject"] = texts[0].replace("=?", "= ?")  # `=?` would open an encoded word.
    message["From"] = server.sender
    message["To"] = [Address(addr_spec=address.strip()) for address in addresses]
    message["Date"] = formatdate()
    message["Message-ID"] = f"<{notice.key}@headrace>"
    message.set_content("\n\n".join(texts), cte="quoted-printable")
    with _connect(server) as smtp:
        if server.security == "starttls":
            smtp.starttls(context=ssl.create_default_context())
        if server.user:
            smtp.login(server.user, server.password)
        if refused := smtp.send_message(message):
            raise Undelivered(f"The mail server refused {', '.join(refused)}", worth_retrying=False)


def _connect(server: MailServer) -> smtplib.SMTP:
    if server.security == "tls":
        context = ssl.create_default_context()
        return smtplib.SMTP_SSL(server.host, server.port, timeout=TIMEOUT_SECONDS, context=context)
    return smtplib.SMTP(server.host, server.port, timeout=TIMEOUT_SECONDS)


def _post(destination: Destination, notice: Notice) -> None:
    headers = {"Content-Type": "application/json", "User-Agent": "headrace"}
    if destination.user:
        credentials = base64.b64encode(f"{destination.user}:{destination.password}".encode())
        headers["Authorization"] = f"Basic {credentials.decode()}"
    request = urllib.request.Request(destination.url, json.dumps(payload(notice, destination)).encode(), headers)
    # No redirect handler: it would turn the POST into a GET, and carry the credentials elsewhere.
    opener = urllib.request.OpenerDirector()
    for handler in (urllib.request.ProxyHandler(), urllib.request.HTTPHandler(), urllib.request.HTTPSHandler()):
        opener.add_handler(handler)
    with opener.open(request, timeout=TIMEOUT_SECONDS) as response:
        if not 200 <= (status := response.status) < 300:
            raise Undelivered(f"The endpoint answered {status}", worth_retrying=status in (408, 429) or status >= 500)
