package main

import (
	"encoding/json"
	"io"
	"reflect"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/berth/berth/convert"
)

func configOf(t *testing.T, line string) (cfg convert.Config) {
	t.Helper()
	app := newApp(nil, io.Discard, io.Discard)
	app.Command("migrate").Action = func(c *cli.Context) (err error) {
		cfg, err = loadConfig(c, nil)
		return err
	}
	must(t, app.Run(words("berth migrate "+line)))
	return cfg
}

func TestEveryConfigFieldHasAFlag(t *testing.T) {
	var cfg convert.Config
	flagged := map[any]bool{&cfg.Check: true, &cfg.Path: true, &cfg.Clusters: true}
	for _, s := range settings(&cfg) {
		flagged[s.field] = true
	}
	for field, value := range reflect.ValueOf(&cfg).Elem().Fields() {
		if !flagged[value.Addr().Interface()] {
			t.Errorf("%s has no flag", field.Name)
		}
	}
}

func TestFlagsOverrideTheConfigFile(t *testing.T) {
	tree{"ops/berth.yaml": `apiVersion: berth/v1
kind: Check
metadata: {name: upgrade}
spec: {prefer: typed, keepLegacy: true, zones: [a, b], zoneKey: zone, with: [nodes.yaml]}
`}.enter(t)
	for line, want := range map[string]string{
		"": `{"prefer":"typed","keepLegacy":true,"zones":["a","b"],"zoneKey":"zone","with":["ops/nodes.yaml"]}`,
		"--prefer legacy --keep-legacy=false --zones 'c, d,' --zones e --with 'x,y .yaml'": `{"prefer":"legacy","zones":["c","d","e"],"zoneKey":"zone","with":["ops/nodes.yaml","x,y .yaml"]}`,
		"--with ops/nodes.yaml": `{"prefer":"typed","keepLegacy":true,"zones":["a","b"],"zoneKey":"zone","with":["ops/nodes.yaml"]}`,
	} {
		cfg := configOf(t, line+" --config ops/berth.yaml")
		got, err := json.Marshal(cfg)
		must(t, err)
		equal(t, string(got), want)
		if cfg.Check {
			t.Error("the config's kind overrode the command")
		}
	}
}
