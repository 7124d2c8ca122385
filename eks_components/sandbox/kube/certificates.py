"""A cluster's certificate authority and the keys that it signs."""

import datetime
import ipaddress
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from eks_components.sandbox.loopback import HOST

FRONT_PROXY = "front-proxy"


class Certificates:
    """PEM files in a directory. `server` and `front_proxy` each hold a certificate and its key."""

    def __init__(self, directory: Path) -> None:
        self.ca = directory / "ca.pem"
        self.server = directory / "server.pem"
        self.front_proxy = directory / "front-proxy.pem"
        self.service_accounts = directory / "service-accounts.pem"
        self._key = _new_key()
        self.ca.write_bytes(self._authority())
        self.server.write_bytes(self._leaf("kube-apiserver", ExtendedKeyUsageOID.SERVER_AUTH))
        self.front_proxy.write_bytes(self._leaf(FRONT_PROXY, ExtendedKeyUsageOID.CLIENT_AUTH))
        self.service_accounts.write_bytes(_pem(_new_key()))

    def for_host(self, host: str) -> bytes:
        """A server's certificate and its key."""
        return self._leaf("webhook", ExtendedKeyUsageOID.SERVER_AUTH, host)

    def _authority(self) -> bytes:
        usage = x509.KeyUsage(True, False, False, False, False, True, False, False, False)  # Signing only.
        return self._sign(
            _builder("kubernetes", self._key)
            .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
            .add_extension(usage, critical=True)
        )

    def _leaf(self, name: str, purpose: x509.ObjectIdentifier, host: str = "localhost") -> bytes:
        key = _new_key()
        hosts = [x509.IPAddress(ipaddress.ip_address(HOST)), x509.DNSName(host)]
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        certificate = self._sign(
            _builder(name, key)
            .add_extension(x509.SubjectAlternativeName(hosts), critical=False)
            .add_extension(x509.ExtendedKeyUsage([purpose]), critical=False)
            .add_extension(issuer, critical=False)
        )
        return certificate + _pem(key)

    def _sign(self, builder: x509.CertificateBuilder) -> bytes:
        return builder.sign(self._key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


def _new_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def _pem(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _builder(name: str, key: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
    now = datetime.datetime.now(datetime.UTC)
    return (
        x509.CertificateBuilder()
        .subject_name(_name(name))
        .issuer_name(_name("kubernetes"))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - datetime.timedelta(hours=1))
        .not_valid_after(now + datetime.timedelta(days=3650))
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )
