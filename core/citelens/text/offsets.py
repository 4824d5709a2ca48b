"""Providers and parsers count bytes, and everything else here counts code points."""


class ByteOffsets:
    """Turns UTF-8 offsets into code points. Each costs only its distance from the one before."""

    def __init__(self, text: str) -> None:
        self._bytes = b"" if text.isascii() else text.encode(errors="surrogatepass")
        self._length = len(text)
        self._byte = self._point = 0

    def is_boundary(self, offset: int) -> bool:
        return offset >= len(self._bytes) or self._bytes[offset] & 0xC0 != 0x80

    def point(self, offset: int) -> int:
        """An offset inside a character moves back to its start."""
        data = self._bytes
        if not data:
            return offset if offset < self._length else self._length
        if offset >= len(data):
            return self._length
        while data[offset] & 0xC0 == 0x80:
            offset -= 1
        if offset >= self._byte:
            self._point += len(data[self._byte : offset].decode(errors="surrogatepass"))
        else:
            self._point -= len(data[offset : self._byte].decode(errors="surrogatepass"))
        self._byte = offset
        return self._point
