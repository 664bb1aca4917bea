package postgres

import (
	"bytes"
	"encoding/binary"
	"math"
)

// A binary numeric is four 16-bit words (the count of groups, the power of
// 10,000 of the first group, the sign, the decimal digits after the point) and
// then its groups of four decimal digits, with no zero group at either end.
const (
	numericHeader = 8
	maxScale      = 0x3fff

	signPositive         = 0x0000
	signNegative         = 0x4000
	signNaN              = 0xc000
	signInfinity         = 0xd000
	signNegativeInfinity = 0xf000
)

func decodeNumeric(dst, value []byte) ([]byte, bool) {
	if len(value) < numericHeader || len(value) != numericHeader+2*int(binary.BigEndian.Uint16(value)) {
		return dst, false
	}
	weight, scale := int(readInt(value[2:4])), int(binary.BigEndian.Uint16(value[6:]))
	switch binary.BigEndian.Uint16(value[4:]) {
	case signNaN:
		return append(dst, "NaN"...), true
	case signInfinity:
		return append(dst, "Infinity"...), true
	case signNegativeInfinity:
		return append(dst, "-Infinity"...), true
	case signNegative:
		dst = append(dst, '-')
	}
	groups := value[numericHeader:]
	first := uint16(0)
	if weight >= 0 {
		first = groupAt(groups, 0)
	}
	dst = appendFirstGroup(dst, first)
	for i := 1; i <= weight; i++ {
		dst = appendGroup(dst, groupAt(groups, i))
	}
	if scale == 0 {
		return dst, true
	}
	dst = append(dst, '.')
	end := len(dst) + scale
	for i := weight + 1; len(dst) < end; i++ {
		dst = appendGroup(dst, groupAt(groups, i))
	}
	return dst[:end], true
}

func groupAt(groups []byte, i int) uint16 {
	if i < 0 || 2*i >= len(groups) {
		return 0
	}
	return binary.BigEndian.Uint16(groups[2*i:])
}

func appendGroup(dst []byte, group uint16) []byte {
	return append(dst, byte('0'+group/1000), byte('0'+group/100%10), byte('0'+group/10%10), byte('0'+group%10))
}

func appendFirstGroup(dst []byte, group uint16) []byte {
	switch {
	case group < 10:
		return append(dst, byte('0'+group))
	case group < 100:
		return append(dst, byte('0'+group/10), byte('0'+group%10))
	case group < 1000:
		return append(dst, byte('0'+group/100), byte('0'+group/10%10), byte('0'+group%10))
	}
	return appendGroup(dst, group)
}

func encodeNumeric(dst, text []byte) ([]byte, bool) {
	switch string(text) {
	case "NaN":
		return appendNumericHeader(dst, 0, 0, signNaN, 0), true
	case "Infinity":
		return appendNumericHeader(dst, 0, 0, signInfinity, 0), true
	case "-Infinity":
		return appendNumericHeader(dst, 0, 0, signNegativeInfinity, 0), true
	}
	sign := signPositive
	if len(text) > 0 && text[0] == '-' {
		sign, text = signNegative, text[1:]
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	weight := (len(whole)+3)/4 - 1
	if len(whole)+len(fraction) == 0 || weight > math.MaxInt16 || len(fraction) > maxScale {
		return dst, false
	}
	// The server strips zero groups from both ends as it reads.
	dst = appendNumericHeader(dst, weight+1+(len(fraction)+3)/4, weight, sign, len(fraction))
	group, filled := uint16(0), -len(whole)&3
	for _, digits := range [...][]byte{whole, fraction, []byte("000")[:-len(fraction)&3]} {
		for _, digit := range digits {
			if digit-'0' > 9 {
				return dst, false
			}
			if group, filled = group*10+uint16(digit-'0'), filled+1; filled == 4 {
				dst, group, filled = binary.BigEndian.AppendUint16(dst, group), 0, 0
			}
		}
	}
	return dst, true
}

func appendNumericHeader(dst []byte, groups, weight, sign, scale int) []byte {
	return append(dst, byte(groups>>8), byte(groups), byte(weight>>8), byte(weight), byte(sign>>8), byte(sign), byte(scale>>8), byte(scale))
}
