VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
DIST      ?= dist
FUZZTIME  ?= 1m
SCALE     ?= 1
PLANES    ?= 6

# The tag leaves out a Markdown library that berth does not use, and that slows each start.
RELEASE_BUILD = CGO_ENABLED=0 go build -tags urfave_cli_no_docs -trimpath -ldflags '-s -w -X main.version=$(VERSION)'

.PHONY: build test golden lint e2e fuzz bench dist clean

build:
	$(RELEASE_BUILD) -o berth ./cmd/berth

test:
	.ci/test ./...

# Rewrites golden/ and the generated parts of the docs. Read the diff before you commit it.
golden:
	go test ./cmd/berth -run 'TestGolden|TestSurface|TestManual|TestReference' -update
	UPDATE=1 go test ./generators ./convert/internal/cluster ./convert/internal/workload ./convert/internal/rules/che/legacy -run 'JsonnetTable|TestReference'

lint:
	golangci-lint run ./...

# Needs the programs that .ci/run installs. The tests mostly wait, so more run at once than there are cores.
e2e:
	.ci/test -tags e2e -count=1 -parallel $(PLANES) -timeout 60m ./cmd/berth/e2e

# Runs each Fuzz function for FUZZTIME. Their seeds are part of "make test".
fuzz:
	@set -e; for dir in $$(go list -f '{{.Dir}}' ./...); do \
		for name in $$(cat "$$dir"/*_test.go 2>/dev/null | sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\)(.*/\1/p'); do \
			echo "$$name"; \
			go test "$$dir" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME); \
		done; \
	done

# Needs Mike Farah's yq, kustomize and helm. SCALE=0.01 is a quick try.
bench: build
	go run -tags bench ./cmd/berth/bench -berth ./berth -scale $(SCALE)

# git makes the archives, so no tar or zip is needed and their dates are the commit's.
dist:
	mkdir -p '$(DIST)'
	rm -f '$(DIST)'/berth_*
	@set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/} binary='$(DIST)/berth' format=tar.gz; \
		if [ $$os = windows ]; then binary="$$binary.exe" format=zip; fi; \
		archive="$(DIST)/berth_$(VERSION)_$${os}_$$arch.$$format"; \
		echo "$$archive"; \
		GOOS=$$os GOARCH=$$arch $(RELEASE_BUILD) -o "$$binary" ./cmd/berth; \
		git -c tar.umask=022 archive --format=$$format --add-file="$$binary" -o "$$archive" HEAD README.md CHANGELOG.md docs; \
		rm "$$binary"; \
	done
	cd '$(DIST)' && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) berth_* > checksums.txt

clean:
	rm -rf berth dist
