"""Sending a digest by SMTP."""

import os
import re
import smtplib
import ssl
from dataclasses import dataclass, field
from email.message import EmailMessage
from email.utils import formatdate, parseaddr
from typing import Self
from urllib.parse import unquote, urlsplit

from gistmill.errors import SetupError
from gistmill.language.words import one_line
from gistmill.news.digest import Digest
from producer.digests.rendering import render

_PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_SILENCE_SECONDS = 60
_ADDRESS = re.compile(r"[\w.!#$%&'*+=?^`{|}~-]+@[\w.-]+")
_RECIPIENT = re.compile(r'(?:"[^"]*"|[^,;،@])*<[^>]*>|[^,;،\s]+')


def recipients(typed: list[str]) -> list[str]:
    """Also as a mail program copies them: "Ann <ann@example.org>; bo@example.org"."""
    parts = (part.strip() for each in typed for part in _RECIPIENT.findall(each) or [each])
    return [_checked(part) for part in parts]


def _checked(address: str) -> str:
    if not _ADDRESS.fullmatch(bare := parseaddr(address)[1]):
        raise SetupError(f"{address!r} is not a mail address such as ann@example.org")
    return bare


@dataclass(frozen=True)
class MailServer:
    scheme: str
    host: str
    port: int
    user: str
    password: str = field(repr=False)
    sender: str | None

    @classmethod
    def from_environment(cls) -> Self:
        try:
            url = urlsplit(stated := os.environ.get("GISTMILL_SMTP_URL", ""))
            host, port = url.hostname, url.port or _PORTS[url.scheme]
            if not host or url.scheme not in _PORTS or stated.count("@") != url.netloc.count("@"):
                raise ValueError
        except (ValueError, KeyError):  # their messages may show the password
            raise SetupError(
                "to send mail, set GISTMILL_SMTP_URL to smtp://USER:PASSWORD@HOST:PORT, "
                "with any / ? # in the password percent-encoded"
            ) from None
        user = unquote(url.username or "")
        sender = one_line(os.environ.get("GISTMILL_MAIL_FROM", "")) or None
        if sender:
            _checked(sender)
        sender = sender or (user if _ADDRESS.fullmatch(user) else None)
        password = unquote(url.password or "")
        if not (user + password).isascii():  # smtplib's own error would quote the password
            raise SetupError("the user and password in GISTMILL_SMTP_URL must be ASCII")
        # A server on that port waits for TLS in silence, and says nothing of the mistake.
        scheme = "smtps" if port == _PORTS["smtps"] else url.scheme
        return cls(scheme, host, port, user, password, sender)

    def send(self, digest: Digest, recipient: str) -> None:
        """Raises OSError."""
        tls = ssl.create_default_context()
        server = (
            smtplib.SMTP_SSL(self.host, self.port, timeout=_SILENCE_SECONDS, context=tls)
            if self.scheme == "smtps"
            else smtplib.SMTP(self.host, self.port, timeout=_SILENCE_SECONDS)
        )
        try:
            if self.scheme == "smtp" and self.host not in _THIS_MACHINE:
                server.starttls(context=tls)
            if self.user:
                server.login(self.user, self.password)
            server.send_message(_message(digest, self.sender or recipient, recipient))
        except smtplib.SMTPRecipientsRefused as error:
            raise _refusal(*error.recipients[recipient]) from None
        except smtplib.SMTPResponseException as error:
            raise _refusal(error.smtp_code, error.smtp_error) from None
        finally:
            server.close()  # with no goodbye, whose failure would have the mail sent again


def _refusal(code: int, reply: bytes | str) -> OSError:
    text = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
    return OSError(f"the mail server answered {code} {text}")


def _message(digest: Digest, sender: str, recipient: str) -> EmailMessage:
    message = EmailMessage()
    message["Subject"] = one_line(digest.title)
    message["From"], message["To"] = sender, recipient
    message["Date"] = formatdate(digest.created_at)
    message["Message-ID"] = f"<{digest.key}@gistmill.invalid>"  # a second copy is recognized
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(render(digest, "text"), cte="quoted-printable")
    message.add_alternative(render(digest, "html"), subtype="html", cte="quoted-printable")
    return message
