package foreign

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agent-code/agent-code/client/internal/model"
)

// content is what a message or a result holds.
type content struct {
	texts  []string
	images []model.Image
}

// blocks lists a message's content, which may also be a plain string.
func blocks(value gjson.Result) []gjson.Result {
	if value.Type == gjson.String {
		return []gjson.Result{value}
	}
	return value.Array()
}

func contentOf(value gjson.Result) (c content) {
	for _, block := range blocks(value) {
		c.add(block)
	}
	return c
}

// add takes a block of either agent's. One that a chat cannot hold leaves a note of that.
func (c *content) add(block gjson.Result) {
	switch kind := block.Get("type").Str; {
	case block.Type == gjson.String:
		c.addText(block.Str)
	case kind == "image":
		c.addImage(block.Get("source.data").Str)
	case kind == "input_image":
		_, encoded, _ := strings.Cut(block.Get("image_url").Str, ";base64,")
		c.addImage(encoded)
	case block.Get("text").Exists():
		c.addText(block.Get("text").Str)
	case kind == "tool_reference":
		c.addText(block.Get("tool_name").Str)
	case kind != "":
		c.addText("[" + kind + " not imported]")
	}
}

func (c *content) addText(text string) {
	if text != "" {
		// A part of a line would keep the whole line in memory.
		c.texts = append(c.texts, strings.Clone(text))
	}
}

// addImage keeps only what every provider accepts, since one refuses a whole chat over a bad image.
func (c *content) addImage(encoded string) {
	data, decodeErr := base64.StdEncoding.DecodeString(encoded)
	image, err := model.ImageOf("", data)
	if decodeErr != nil || err != nil {
		c.addText("[image not imported]")
		return
	}
	c.images = append(c.images, image)
}

func (c content) empty() bool { return len(c.texts) == 0 && len(c.images) == 0 }

func (c content) text() string { return strings.Join(c.texts, "\n\n") }

func (c content) size() (size int) {
	for _, text := range c.texts {
		size += len(text)
	}
	for _, image := range c.images {
		size += len(image.Data)
	}
	return size
}

// opensWith reports whether text starts with an element of one of those names.
func opensWith(text string, names ...string) bool {
	rest, isElement := strings.CutPrefix(strings.TrimSpace(text), "<")
	end := strings.IndexAny(rest, "> ")
	return isElement && end > 0 && slices.Contains(names, rest[:end])
}

// element returns the content of the first element of that name in text.
func element(text, name string) string {
	_, rest, _ := strings.Cut(text, "<"+name+">")
	inside, _, _ := strings.Cut(rest, "</"+name+">")
	return inside
}

// field copies a string out of a line.
func field(value gjson.Result, path string) string { return strings.Clone(value.Get(path).Str) }

// compactJSON is a call's arguments, however the line was spaced.
func compactJSON(value gjson.Result) string {
	if !value.Exists() {
		return "{}"
	}
	return value.Get("@ugly").Raw
}
