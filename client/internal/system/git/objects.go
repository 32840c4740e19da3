package git

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// maxObject bounds an object that is read. Commits and trees are far smaller.
const maxObject = 64 << 20

var errBadObject = errors.New("the object is missing or damaged")

// Objects reads a repository's objects from its files. It starts no process, takes no setting from
// the repository and opens nothing outside its folder, so it is safe outside the sandbox.
// It is not for concurrent use.
type Objects struct {
	folder *os.Root
	packs  []*pack
}

// OpenObjects reads from a common git folder, which must stay open until Close. Packs that are damaged count as absent.
func OpenObjects(folder *os.Root) *Objects {
	o := &Objects{folder: folder}
	// The dot makes the opening fail, and not wait, if there is a named pipe.
	dir, err := folder.Open("objects/pack/.")
	if err != nil {
		return o
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	for _, name := range names {
		base, isIndex := strings.CutSuffix(name, ".idx")
		if !isIndex {
			continue
		}
		if p, err := openPack(folder, "objects/pack/"+base); err == nil {
			o.packs = append(o.packs, p)
		}
	}
	return o
}

// Close closes the packs.
func (o *Objects) Close() {
	for _, p := range o.packs {
		p.close()
	}
}

// IsID reports whether text is the whole id of an object.
func IsID(text string) bool { return text != "" && commitID(text) != "" }

// LooseID returns the id of the object that has this slash path in a git folder, or "".
func LooseID(name string) string {
	rest, inObjects := strings.CutPrefix(name, "objects/")
	if !inObjects || len(rest) < 3 || rest[2] != '/' {
		return ""
	}
	return commitID(rest[:2] + rest[3:])
}

func loosePath(id string) string { return "objects/" + id[:2] + "/" + id[2:] }

// Borrows reports whether the repository also uses the objects of another, which are not read here.
func (o *Objects) Borrows() bool {
	_, err := o.folder.Lstat("objects/info/alternates")
	return err == nil
}

// Has reports whether the object is there, without reading it.
func (o *Objects) Has(id string) bool {
	if !IsID(id) {
		return false
	}
	if p, _ := o.find(id); p != nil {
		return true
	}
	info, err := o.folder.Lstat(loosePath(id))
	return err == nil && info.Mode().IsRegular()
}

// IsSound reports whether the loose file of an object can be unpacked.
func (o *Objects) IsSound(id string) bool {
	_, err := o.readLoose(id)
	return err == nil
}

func (o *Objects) find(id string) (*pack, int64) {
	raw, _ := hex.DecodeString(id)
	for _, p := range o.packs {
		if offset, found := p.find(raw); found {
			return p, offset
		}
	}
	return nil, 0
}

// object is an unpacked object. Its kind is "commit", "tree", "blob" or "tag".
type object struct {
	kind string
	data []byte
}

func (o *Objects) read(id string) (object, error) {
	if !IsID(id) {
		return object{}, errBadObject
	}
	if p, offset := o.find(id); p != nil {
		return p.read(offset, len(id)/2)
	}
	return o.readLoose(id)
}

func (o *Objects) readLoose(id string) (object, error) {
	f, err := openRegular(o.folder, loosePath(id))
	if err != nil {
		return object{}, err
	}
	defer f.Close()
	data, err := inflate(bufio.NewReader(f))
	if err != nil {
		return object{}, err
	}
	header, content, _ := bytes.Cut(data, []byte{0})
	kind, size, _ := strings.Cut(string(header), " ")
	if size != strconv.Itoa(len(content)) {
		return object{}, errBadObject
	}
	return object{kind, content}, nil
}

func inflate(in io.Reader) ([]byte, error) {
	unpacked, err := zlib.NewReader(in)
	if err != nil {
		return nil, err
	}
	defer unpacked.Close()
	data, err := io.ReadAll(io.LimitReader(unpacked, maxObject+1))
	if len(data) > maxObject {
		return nil, errBadObject
	}
	return data, err
}

// openRegular refuses all but a plain file, and does not wait for a named pipe.
func openRegular(folder *os.Root, name string) (*os.File, error) {
	f, err := folder.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		f.Close()
		return nil, fmt.Errorf("%s is no plain file", name)
	}
	return f, nil
}
