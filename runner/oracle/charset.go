package oracle

import (
	"slices"
	"unicode/utf8"

	"github.com/sijms/go-ora/v2/converters"
)

// Oracle's numbers for its Unicode character sets.
const (
	charsetUTFFSS   = 870
	charsetCESU8    = 871 // named UTF8
	charsetAL32UTF8 = 873
)

// storedLength measures text in the database's character set, or is nil for
// UTF-8. go-ora converts in the client and silently replaces a character that
// the set lacks, so only text that converts back can be stored.
func storedLength(charset converters.IStringConverter) func(text []byte) (int, bool) {
	switch charset.GetLangID() {
	case charsetAL32UTF8:
		return nil
	case charsetCESU8, charsetUTFFSS:
		// These want surrogate pairs where go-ora would send four bytes of UTF-8.
		return func(text []byte) (int, bool) {
			return len(text), !slices.ContainsFunc(text, func(b byte) bool { return b >= 0xf0 })
		}
	}
	return func(text []byte) (int, bool) {
		if !slices.ContainsFunc(text, func(b byte) bool { return b >= utf8.RuneSelf }) {
			return len(text), true
		}
		stored := charset.Encode(string(text))
		return len(stored), charset.Decode(stored) == string(text)
	}
}

// canStore reports whether the database's character set has every character of text.
func (c *conn) canStore(text string) bool {
	if c.info.StoredLength == nil {
		return true
	}
	_, ok := c.info.StoredLength([]byte(text))
	return ok
}
