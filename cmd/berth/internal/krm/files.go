package krm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"testing/fstest"

	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/berth/berth/cmd/berth/internal/report"
	"github.com/berth/berth/convert"
)

// Input returns what convert.Run should get.
//
// A runner that saves the answer has read a folder, so its items include
// kustomizations and patches. They are put back into their files, where a patch
// is migrated with its base and not taken for a whole object.
func (l *List) Input() (convert.Input, error) {
	if !l.writtenBack() {
		return convert.Input{Files: []convert.File{{Name: FileName, Data: l.Data}}, Immutable: true}, nil
	}
	folder := fstest.MapFS{}
	in := convert.Input{Disk: folder, Roots: []string{"."}, Immutable: true}
	for _, i := range l.items {
		text, err := i.node.String()
		if err != nil {
			return in, err
		}
		name := i.file()
		if folder[name] == nil {
			folder[name], in.Files = &fstest.MapFile{}, append(in.Files, convert.File{Name: name, Path: name})
		} else {
			text = "---\n" + text
		}
		folder[name].Data = append(folder[name].Data, text...)
	}
	for n, f := range in.Files {
		in.Files[n].Data = folder[f.Name].Data
	}
	return in, nil
}

// Migrated returns the list with the items that a run made of Input.
func (l *List) Migrated(res *convert.Result) (_ []byte, err error) {
	switch {
	case !res.Changed():
		return l.Data, nil
	case !l.writtenBack():
		return res.Files[0].Data, nil
	}
	sent := map[string][]item{}
	for _, i := range l.items {
		sent[i.file()] = append(sent[i.file()], i)
	}
	var items []*yaml.Node
	for _, f := range res.Files {
		inFile := sent[f.Name]
		if f.Changed {
			inFile, err = itemsIn(f.Data)
		}
		if err = cmp.Or(err, numberCopies(inFile)); err != nil {
			return nil, err
		}
		for _, i := range inFile {
			items = append(items, i.node.YNode())
		}
	}
	return l.with(items)
}

// with returns the list with other items. It prints them one by one, as the
// encoder holds a hundred times the size of what it is given.
func (l *List) with(items []*yaml.Node) (text []byte, err error) {
	if json.Valid(l.Data) {
		field(l.root, "items").YNode().Content = items
		return l.root.MarshalJSON()
	}
	add := func(kind yaml.Kind, content []*yaml.Node) {
		part, failure := yaml.String(&yaml.Node{Kind: kind, Content: content})
		text, err = append(text, part...), cmp.Or(err, failure)
	}
	for pair := range slices.Chunk(l.root.Content(), 2) {
		if key := pair[0].Value; key == "items" {
			text = append(text, "items:\n"...)
			for i := range items {
				add(yaml.SequenceNode, items[i:i+1])
			}
		} else if key != "results" {
			add(yaml.MappingNode, pair)
		}
	}
	return text, err
}

func itemsIn(file []byte) (items []item, err error) {
	for d := yaml.NewDecoder(bytes.NewReader(file)); ; {
		var doc yaml.Node
		if err := d.Decode(&doc); errors.Is(err, io.EOF) {
			return items, nil
		} else if err != nil {
			return nil, err
		}
		items = append(items, newItem(doc.Content[0]))
	}
}

// numberCopies puts the copies that a fix made last in their file. They have no
// index, and kpt refuses two items with the same path and index.
func numberCopies(file []item) (err error) {
	next := 0
	for _, i := range file {
		if index, err := strconv.Atoi(i.index()); err == nil {
			next = max(next, index+1)
		}
	}
	for _, i := range file {
		if next > 0 && i.index() == "" { // a runner may number nothing
			index := strconv.Itoa(next)
			err = cmp.Or(err, i.node.PipeE(yaml.SetAnnotation(legacyIndex, index)), i.node.PipeE(yaml.SetAnnotation(kioutil.IndexAnnotation, index)))
			next++
		}
	}
	return err
}

var citedLine = regexp.MustCompile(`([^\s(]+):[0-9]+`)

// Relocate points what a run says about Input at what the user wrote.
func (l *List) Relocate(res *convert.Result) {
	if !l.writtenBack() {
		report.Relocate(res, FileName, l.source)
		return
	}
	// The runner has added annotations and dropped blank lines, so no line is the user's.
	isItems := map[string]bool{}
	for _, f := range res.Files {
		isItems[f.Name] = true
	}
	drop := func(file string, line *int) {
		if isItems[file] {
			*line = 0
		}
	}
	recite := func(place string) string {
		if file := citedLine.FindStringSubmatch(place)[1]; isItems[file] {
			return file
		}
		return place
	}
	for i := range res.NotJudged {
		drop(res.NotJudged[i].File, &res.NotJudged[i].Line)
	}
	for i := range res.Findings {
		f := &res.Findings[i]
		drop(f.File, &f.Line)
		f.Message, f.Advice = citedLine.ReplaceAllStringFunc(f.Message, recite), citedLine.ReplaceAllStringFunc(f.Advice, recite)
	}
}
