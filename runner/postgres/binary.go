package postgres

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"
	"time"

	"km/km/dialect"
)

// converter appends a value that is not NULL in another form. It reports false
// for one that is malformed.
type converter func(dst, value []byte) ([]byte, bool)

// codec converts between a type's binary form and its canonical text. Both
// converters are nil where the two are the same bytes.
type codec struct{ decode, encode converter }

func codecOf(oid uint32) codec {
	switch oid {
	case oidBool:
		return codec{decodeBool, encodeBool}
	case oidInt2:
		return integerCodec(2)
	case oidInt4:
		return integerCodec(4)
	case oidInt8:
		return integerCodec(8)
	case oidFloat4:
		return codec{decodeFloat, encodeFloat4}
	case oidFloat8:
		return codec{decodeFloat, encodeFloat8}
	case oidNumeric:
		return codec{decodeNumeric, encodeNumeric}
	case oidDate:
		return timeCodec(dialect.Date)
	case oidTimestamp:
		return timeCodec(dialect.Timestamp)
	case oidTimestampTZ:
		return timeCodec(dialect.TimestampTZ)
	case oidUUID:
		return codec{decodeUUID, encodeUUID}
	case oidJSONB:
		return codec{decodeJSONB, encodeJSONB}
	}
	return codec{}
}

// appendConverted appends a value behind its length, as a Row, COPY and Bind all have it.
func appendConverted(dst, value []byte, convert converter) ([]byte, bool) {
	start := len(dst) + 4
	dst, ok := convert(append(dst, 0, 0, 0, 0), value)
	binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst, ok
}

func decodeBool(dst, value []byte) ([]byte, bool) {
	if len(value) != 1 {
		return dst, false
	}
	return append(dst, '0'+value[0]), true
}

func encodeBool(dst, text []byte) ([]byte, bool) {
	if string(text) != "0" && string(text) != "1" {
		return dst, false
	}
	return append(dst, text[0]-'0'), true
}

func readInt(value []byte) int64 {
	switch len(value) {
	case 2:
		return int64(int16(binary.BigEndian.Uint16(value)))
	case 4:
		return int64(int32(binary.BigEndian.Uint32(value)))
	}
	return int64(binary.BigEndian.Uint64(value))
}

func appendInt(dst []byte, n int64, size int) []byte {
	switch size {
	case 2:
		return binary.BigEndian.AppendUint16(dst, uint16(n))
	case 4:
		return binary.BigEndian.AppendUint32(dst, uint32(n))
	}
	return binary.BigEndian.AppendUint64(dst, uint64(n))
}

func integerCodec(size int) codec {
	return codec{
		decode: func(dst, value []byte) ([]byte, bool) {
			if len(value) != size {
				return dst, false
			}
			return strconv.AppendInt(dst, readInt(value), 10), true
		},
		encode: func(dst, text []byte) ([]byte, bool) {
			n, err := strconv.ParseInt(string(text), 10, size*8)
			return appendInt(dst, n, size), err == nil
		},
	}
}

func decodeFloat(dst, value []byte) ([]byte, bool) {
	switch len(value) {
	case 4:
		return dialect.AppendFloat(dst, float64(math.Float32frombits(binary.BigEndian.Uint32(value))), 32), true
	case 8:
		return dialect.AppendFloat(dst, math.Float64frombits(binary.BigEndian.Uint64(value)), 64), true
	}
	return dst, false
}

func encodeFloat4(dst, text []byte) ([]byte, bool) {
	float, err := strconv.ParseFloat(string(text), 32)
	return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(float))), err == nil
}

func encodeFloat8(dst, text []byte) ([]byte, bool) {
	float, err := strconv.ParseFloat(string(text), 64)
	return binary.BigEndian.AppendUint64(dst, math.Float64bits(float)), err == nil
}

// epoch is 2000-01-01 in Unix seconds. Dates count days from it, and timestamps microseconds.
const (
	epoch         = 946_684_800
	secondsPerDay = 86_400
)

func timeCodec(kind dialect.Kind) codec {
	size, infinity := 8, int64(math.MaxInt64)
	if kind == dialect.Date {
		size, infinity = 4, math.MaxInt32
	}
	decode := func(dst, value []byte) ([]byte, bool) {
		if len(value) != size {
			return dst, false
		}
		switch n := readInt(value); {
		case n == infinity:
			return append(dst, "infinity"...), true
		case n == ^infinity:
			return append(dst, "-infinity"...), true
		case kind == dialect.Date:
			return dialect.AppendTime(dst, time.Unix(epoch+n*secondsPerDay, 0).UTC(), kind), true
		default:
			return dialect.AppendTime(dst, time.Unix(epoch+n/1e6, n%1e6*1e3).UTC(), kind), true
		}
	}
	encode := func(dst, text []byte) ([]byte, bool) {
		switch string(text) {
		case "infinity":
			return appendInt(dst, infinity, size), true
		case "-infinity":
			return appendInt(dst, ^infinity, size), true
		}
		moment, ok := dialect.ParseTime(text)
		seconds := moment.Unix() - epoch
		if kind == dialect.Date {
			days := seconds / secondsPerDay
			return appendInt(dst, days, size), ok && seconds%secondsPerDay == 0 && days == int64(int32(days))
		}
		micros := seconds*1e6 + int64(moment.Nanosecond()+500)/1e3
		return appendInt(dst, micros, size), ok && max(seconds, -seconds) < math.MaxInt64/1_000_000
	}
	return codec{decode, encode}
}

func decodeUUID(dst, value []byte) ([]byte, bool) {
	return dialect.AppendUUID(dst, value), len(value) == 16
}

func encodeUUID(dst, text []byte) ([]byte, bool) {
	if len(text) != 36 {
		return dst, false
	}
	for _, group := range [...][]byte{text[:8], text[9:13], text[14:18], text[19:23], text[24:]} {
		var err error
		if dst, err = hex.AppendDecode(dst, group); err != nil {
			return dst, false
		}
	}
	return dst, true
}

// The binary form of jsonb is this byte and then the text.
const jsonbVersion = 1

func decodeJSONB(dst, value []byte) ([]byte, bool) {
	if len(value) == 0 || value[0] != jsonbVersion {
		return dst, false
	}
	return append(dst, value[1:]...), true
}

func encodeJSONB(dst, text []byte) ([]byte, bool) {
	return append(append(dst, jsonbVersion), text...), true
}
