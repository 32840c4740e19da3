package git

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"io"
	"math"
	"os"
	"slices"
	"sort"
)

// The formats are those of git's gitformat-pack(5), with an index of version 2.
const (
	packIndexStart = "\xfftOc\x00\x00\x00\x02"
	// packIndexHeader is that start, and for each first byte the number of ids up to it.
	packIndexHeader = 8 + 256*4

	offsetDelta = 6
	idDelta     = 7
	// maxDeltas is the longest chain of deltas that git makes.
	maxDeltas = 4095
)

// pack is an open pack with its index.
type pack struct {
	index, data *os.File
	header      [packIndexHeader]byte
}

// openPack opens the two files that have this name and their extensions.
func openPack(folder *os.Root, name string) (*pack, error) {
	index, err := openRegular(folder, name+".idx")
	if err != nil {
		return nil, err
	}
	data, err := openRegular(folder, name+".pack")
	if err != nil {
		index.Close()
		return nil, err
	}
	p := &pack{index: index, data: data}
	if _, err := index.ReadAt(p.header[:], 0); err != nil || !bytes.HasPrefix(p.header[:], []byte(packIndexStart)) {
		p.close()
		return nil, errBadObject
	}
	return p, nil
}

func (p *pack) close() {
	p.index.Close()
	p.data.Close()
}

// idsBelow returns how many ids of an index start with a byte below first.
func idsBelow(header []byte, first int) int64 {
	if first == 0 {
		return 0
	}
	return int64(binary.BigEndian.Uint32(header[len(packIndexStart)+4*(first-1):]))
}

// PackedIDs lists the objects of a pack's index, whose ids have that many hexadecimal digits.
func PackedIDs(index []byte, digits int) (ids []string) {
	if len(index) < packIndexHeader || !bytes.HasPrefix(index, []byte(packIndexStart)) || digits < 2 {
		return nil
	}
	count := idsBelow(index, 256)
	for id := range slices.Chunk(index[packIndexHeader:], digits/2) {
		if int64(len(ids)) == count {
			break
		}
		ids = append(ids, hex.EncodeToString(id))
	}
	return ids
}

// indexBytes returns zeros for what the index lacks.
func (p *pack) indexBytes(offset, length int64) []byte {
	data := make([]byte, length)
	_, _ = p.index.ReadAt(data, packIndexHeader+offset)
	return data
}

// find returns where in the pack an object starts.
func (p *pack) find(id []byte) (offset int64, found bool) {
	size, count := int64(len(id)), idsBelow(p.header[:], 256)
	from, to := idsBelow(p.header[:], int(id[0])), idsBelow(p.header[:], int(id[0])+1)
	at, found := sort.Find(int(max(to-from, 0)), func(i int) int {
		return bytes.Compare(id, p.indexBytes((from+int64(i))*size, size))
	})
	if !found {
		return 0, false
	}
	// The ids are followed by their checksums, their offsets, and the offsets that need eight bytes.
	const isLarge = 1 << 31
	offsets := count * (size + 4)
	offset = int64(binary.BigEndian.Uint32(p.indexBytes(offsets+(from+int64(at))*4, 4)))
	if offset >= isLarge {
		offset = int64(binary.BigEndian.Uint64(p.indexBytes(offsets+count*4+(offset-isLarge)*8, 8)))
	}
	return offset, true
}

// read unpacks the object at an offset. idSize is in bytes.
func (p *pack) read(offset int64, idSize int) (object, error) {
	var deltas [][]byte
	for held := 0; len(deltas) <= maxDeltas && held <= maxObject && offset > 0; {
		in := bufio.NewReader(io.NewSectionReader(p.data, offset, math.MaxInt64-offset))
		kind := readKind(in)
		switch kind {
		case offsetDelta:
			offset -= readOffset(in)
		case idDelta:
			base := make([]byte, idSize)
			_, _ = io.ReadFull(in, base) // If the pack ends here, unpacking fails.
			offset, _ = p.find(base)
		}
		data, err := inflate(in)
		if err != nil {
			return object{}, err
		}
		if kind >= offsetDelta {
			deltas = append(deltas, data)
			held += len(data)
			continue
		}
		for _, delta := range slices.Backward(deltas) {
			data, err = applyDelta(data, delta)
			if err != nil {
				return object{}, err
			}
		}
		return object{[]string{"", "commit", "tree", "blob", "tag", ""}[kind], data}, nil
	}
	return object{}, errBadObject
}

// readKind reads an object's header, and passes over the size in it.
func readKind(in io.ByteReader) byte {
	first, _ := in.ReadByte()
	for b := first; b >= 0x80; {
		b, _ = in.ReadByte()
	}
	return first >> 4 & 7
}

// readOffset reads git's number in which each further byte also adds one.
func readOffset(in io.ByteReader) int64 {
	b, _ := in.ReadByte()
	n := int64(b & 0x7f)
	for b >= 0x80 {
		b, _ = in.ReadByte()
		n = (n+1)<<7 | int64(b&0x7f)
	}
	return n
}

// applyDelta follows instructions that each copy a part of base or insert new bytes.
func applyDelta(base, delta []byte) ([]byte, error) {
	in := bytes.NewBuffer(delta)
	_, _ = binary.ReadUvarint(in) // The size of base.
	size, err := binary.ReadUvarint(in)
	if err != nil || size > maxObject {
		return nil, errBadObject
	}
	var out []byte
	for in.Len() > 0 && uint64(len(out)) <= size {
		op, _ := in.ReadByte()
		if op < 0x80 {
			out = append(out, in.Next(int(op))...)
			continue
		}
		// The low seven bits say which bytes of the offset and of the length follow.
		var fields uint64
		for i := range 7 {
			if op>>i&1 == 1 {
				b, _ := in.ReadByte()
				fields |= uint64(b) << (8 * i)
			}
		}
		from, length := fields&math.MaxUint32, fields>>32
		if length == 0 {
			length = 1 << 16
		}
		if from+length > uint64(len(base)) {
			return nil, errBadObject
		}
		out = append(out, base[from:from+length]...)
	}
	if uint64(len(out)) != size {
		return nil, errBadObject
	}
	return out, nil
}
