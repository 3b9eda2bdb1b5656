package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/generators"
)

func generateStorageClassesCommand() *cli.Command {
	return &cli.Command{
		Name:      "storage-classes",
		Usage:     "print a copy of a StorageClass for each zone, or its CSI equivalent",
		ArgsUsage: "FILE",
		Description: "Only the copies are printed; \"berth migrate --split-class\" also points workloads at them.\n\n" +
			"Examples:\n" +
			"  berth generate storage-classes --zones us-east1-b,us-east1-c class.yaml\n" +
			"  berth generate storage-classes --csi gp2.yaml",
		Flags: append(someRuleFlags("zones", "zone-key"),
			&cli.BoolFlag{Name: "csi", Usage: "print the CSI equivalent of each in-tree class instead, named CLASS-csi", DisableDefaultText: true}),
		Action: generateStorageClasses,
	}
}

func generateStorageClasses(c *cli.Context) error {
	cfg, err := loadConfig(c, c.Args().Slice())
	if err != nil {
		return err
	}
	if c.NArg() != 1 {
		return errors.New("give one file that holds the classes, or - for standard input")
	}
	if c.Bool("csi") && (c.IsSet("zones") || c.IsSet("zone-key")) {
		return errors.New("--csi keeps the zones of each class; to split the twins, pass them to this command again without it")
	}
	file, err := readOneFile(c, c.Args().First())
	if err != nil {
		return err
	}
	var classes []byte
	var findings []convert.Finding
	if c.Bool("csi") {
		classes, findings = convert.CSIClasses(file)
	} else {
		classes, findings = convert.ZoneClasses(file, generators.ZoneOptions{Zones: cfg.Zones, Key: cfg.ZoneKey})
	}
	if err := printFindings(c, findings); err != nil {
		return err
	}
	_, err = c.App.Writer.Write(classes)
	return err
}
