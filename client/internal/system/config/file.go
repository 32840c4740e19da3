package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/agent-code/agent-code/client/internal/system/savefile"
)

// File is one settings file. It keeps its text, so that saving loses no unknown key and no comment.
type File struct {
	Path string
	// Settings holds only what this file sets.
	Settings Settings
	// Unknown lists the keys that mean nothing to this version.
	Unknown []string

	// written is the file as it was read. text is the same as standard JSON, with what put has changed.
	written, text []byte
	// spelled maps each known key in the file, also a group's, to how it is written there.
	spelled map[string]string
	set     []Field
}

// ReadFile treats a missing or empty file as one that sets nothing.
func ReadFile(path string) (*File, error) {
	f := &File{Path: path, written: []byte("{}"), text: []byte("{}"), spelled: map[string]string{}}
	written, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	} else if err != nil {
		return nil, err
	}
	f.written = written
	f.text, err = standardObject(path, written)
	if err != nil {
		return f, err
	}
	return f, f.parseObject(gjson.ParseBytes(f.text), "", Fields())
}

func (f *File) parseObject(object gjson.Result, prefix string, fields []Field) (err error) {
	object.ForEach(func(name, value gjson.Result) bool {
		key := prefix + strings.ToLower(strings.TrimSpace(name.String()))
		at := slices.IndexFunc(fields, func(field Field) bool { return field.Key == key || strings.HasPrefix(field.Key, key+".") })
		if at < 0 {
			f.Unknown = append(f.Unknown, prefix+name.String())
			return true
		}
		if _, twice := f.spelled[key]; twice {
			err = f.errorAt(name.Index, fmt.Errorf("%s is set twice", key))
			return false
		}
		f.spelled[key] = strings.TrimPrefix(f.spelled[strings.TrimSuffix(prefix, ".")]+"."+gjson.Escape(name.String()), ".")
		switch {
		case value.Type == gjson.Null:
		case fields[at].Key == key:
			err = f.parseValue(fields[at], value)
		case value.IsObject():
			err = f.parseObject(value, key+".", fields)
		default:
			err = f.errorAt(value.Index, fmt.Errorf("%s must be a JSON object", key))
		}
		return err == nil
	})
	return err
}

func (f *File) parseValue(field Field, value gjson.Result) error {
	decoded, err := field.decode(value)
	if err != nil {
		return f.errorAt(value.Index, err)
	}
	if decoded != "" {
		field.in(&f.Settings).Set(reflect.ValueOf(decoded))
		f.set = append(f.set, field)
	}
	return nil
}

func (f *File) errorAt(offset int, err error) error { return errorAt(f.Path, f.written, offset, err) }

// Sets lists the settings that the file gives a value.
func (f *File) Sets() []Field { return f.set }

// Has reports whether the file gives key a value.
func (f *File) Has(key string) bool {
	return slices.ContainsFunc(f.set, func(field Field) bool { return field.Key == key })
}

// put changes the text only. A nil value removes the key.
func (f *File) put(key string, value any) (err error) {
	path, known := f.spelled[key]
	if !known {
		path = key
		if group, member, nested := strings.Cut(key, "."); nested && f.spelled[group] != "" {
			path = f.spelled[group] + "." + member
		}
	}
	if value == nil {
		f.text, err = sjson.DeleteBytes(f.text, path)
	} else {
		f.text, err = sjson.SetBytes(f.text, path, value)
	}
	return err
}

// save needs the lock of the settings.
func (f *File) save() error {
	text, err := rewrite(f.written, f.text)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o700); err != nil {
		return err
	}
	return savefile.WriteLocked(f.Path, text)
}
