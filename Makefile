export CGO_ENABLED := 0
# Binaries hold no path of the machine that built them, so checkouts also share one build cache.
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS)) -trimpath
# No credential chain in a test may ask a cloud's metadata service.
export AWS_EC2_METADATA_DISABLED := true
export AZURE_TOKEN_CREDENTIALS := WorkloadIdentityCredential
# The linter caches findings with their absolute paths. With a shared cache it reports those of another checkout, and misses their nolint comments.
export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache

COMMANDS := $(wildcard ./hub/cmd/* ./spoke/cmd/* ./e2e/cmd/*)
LAB_TOOLS := $(addprefix bin/,etcd kube-apiserver kube-controller-manager kubectl versitygw)
DEV_TOOLS := bin/controller-gen bin/golangci-lint bin/gotestsum bin/helm

# The last tag without its v, with the distance from it, or else the commit.
VERSION := $(shell git describe --tags --match 'v[0-9]*' 2>/dev/null || echo "v0.0.0-g$$(git rev-parse --short HEAD 2>/dev/null)")
override VERSION := $(VERSION:v%=%)
IMAGE := lifeboat
ARCHES := amd64 arm64
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
RELEASE_LDFLAGS = -s -w -X github.com/lifeboat-dr/lifeboat/pkg/version.release=v$(VERSION)

.PHONY: help build bin/skewed bin/race tools generate verify verify-packaging version image push charts dist test test-unit test-lab test-all test-stores test-clouds demo chaos fixture fuzz bench bench-engine bench-objects clean

help: ## List the targets
	@awk -F':.*## ' '/^[a-z-]+:.*## / { printf "  %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: $(LAB_TOOLS) bin/controller-gen ## Build Lifeboat and the lab into bin/, with all that the lab needs
	@tools/crds.sh bin/crds
	go build -o bin/ $(COMMANDS)

tools: $(LAB_TOOLS) $(DEV_TOOLS) bin/postgres ## Fetch every missing tool into bin/

$(LAB_TOOLS) $(DEV_TOOLS) bin/restic bin/rsync bin/postgres:
	@tools/install.sh $@

bin/promtool bin/chromium bin/azurite bin/radosgw bin/weed:
	@tools/install.sh $@

tools verify test-lab: bin/promtool
tools test-lab: bin/chromium bin/azurite

generate: bin/controller-gen ## Write deep copies, CRDs, RBAC and the references
	tools/generate.sh
	tools/references.sh

verify: $(DEV_TOOLS) verify-packaging ## Vet and lint all code, and check generated files, the charts and the image builder
	go vet ./...
	bin/golangci-lint run ./...
	tools/generate.sh --check
	tools/references.sh --check
	go test -count=1 ./deploy/monitoring

verify-packaging: $(LAB_TOOLS) bin/helm bin/controller-gen
	@tools/crds.sh bin/crds
	go test -count=1 ./e2e/suites/charts
	go test -C tools/image .

version: ## Print the version that tags the image and the charts
	@echo $(VERSION)

bin/image: $(wildcard tools/image/*)
	go build -C tools/image -o $(CURDIR)/$@

image: bin/image ## Build the image as dist/lifeboat-ARCH.tar, for each of ARCHES
	@tools/image.sh $(VERSION) '$(RELEASE_LDFLAGS)' $(ARCHES)

push: image ## Push the image to IMAGE=REGISTRY/REPOSITORY
	bin/image push '$(IMAGE)' $(VERSION) $(ARCHES:%=dist/lifeboat-%.tar)

charts: bin/helm bin/controller-gen ## Package the Helm charts into dist/
	@tools/crds.sh bin/crds
	@tools/charts.sh dist $(VERSION)

dist: image charts ## Those, with the plugin for each of PLATFORMS, plain manifests and checksums
	@tools/dist.sh $(VERSION) '$(RELEASE_LDFLAGS)' '$(IMAGE)' $(PLATFORMS)

test: ## Run every test, and each scenario once: test-unit, then test-lab
	@$(MAKE) --no-print-directory test-unit
	@$(MAKE) --no-print-directory test-lab

# Deriving a key shares no memory, and takes ten times as long when it is instrumented.
RACE := -race -gcflags=golang.org/x/crypto/scrypt=-race=false

# Under -short, the harness skips each test that asks it for a server. The race detector needs a C compiler.
# make verify vets all code, and doing so here again would cost minutes on a cold cache.
test-unit: bin/gotestsum ## Run the tests that need no lab, under the race detector
	CGO_ENABLED=1 bin/gotestsum --format-hide-empty-pkg --hide-summary=skipped -- -vet=off $(RACE) -short $$(go list ./... | grep -v /e2e/)
	@echo "The skipped tests need a lab: make test-lab runs them."

# Go's test cache cannot see the binaries that tests run. Two packages run at once, the longest first: one lab
# spends a third of its time waiting, and more than two would starve each other on two cores.
test-lab: build bin/skewed bin/race bin/gotestsum bin/postgres bin/helm ## Run the tests that start servers, and list those that were skipped
	$(BATCH) bin/gotestsum --format-hide-empty-pkg -- -vet=off -count=1 -timeout=$(E2E_TIMEOUT) -p=2 -parallel=4 \
		./e2e/suites/scenarios ./e2e/suites/everyday ./e2e/suites/operations ./e2e/suites/hubloss ./e2e/... $$($(HARNESS_USERS))

# Lists the packages whose tests use the harness. Those of any other package have all run in test-unit.
HARNESS_USERS = go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | awk '/ .*\/e2e\/harness\// { print $$1 }'

# Batch scheduling keeps the labs' processes from preempting each other with every message.
BATCH = $(shell chrt --batch 0 true 2>/dev/null && echo chrt --batch 0)

E2E_TIMEOUT := 1h
test-all: E2E_TIMEOUT := 2h
test-all: export LIFEBOAT_TEST_ALL := 1
test-all: test ## The same, with the scenarios on every link and replication method

STORES := radosgw seaweedfs
test-stores: build bin/azurite bin/radosgw bin/weed ## Run the store tests and one failover against each of STORES, on loopback
	go build -o bin/stores ./e2e/harness/stores
	for store in $(STORES); do \
		bin/stores $$store go test -count=1 ./spoke/internal/storage/objectstore/... ./spoke/internal/datamover/broker ./spoke/internal/datamover/pod && \
		bin/stores $$store go test -count=1 -run Scenarios/mover/east_is_killed/AnyStore ./e2e/suites/scenarios || exit; \
	done

test-clouds: build bin/azurite ## Run only the tests of cloud identities and Azure Blob, with Azurite on loopback
	go test -count=1 ./spoke/internal/storage/objectstore/azure ./spoke/internal/storage/objectstore/provider ./e2e/suites/clouds

demo bench chaos: build
	@go build -o bin/$@ ./e2e/$@
	@exec bin/$@ $(ARGS)

demo: ## Fail an application over and bring it back, in a lab of its own
chaos: bin/skewed ## Act at random under faults, and check every promise
bench: $(if $(ARGS),,bench-engine bench-objects) ## Time the engines, then failovers, relocations and fleets, each in a lab of its own

# The agent with a clock that the lab can set wrong.
bin/skewed:
	go build -overlay e2e/harness/lab/skew/testdata/overlay.json -o $@/ ./spoke/cmd/lifeboat-agent

# The product with the race detector, for TestScenarios/race.
bin/race:
	CGO_ENABLED=1 go build $(RACE) -o $@/ ./hub/cmd/lifeboat-hub ./spoke/cmd/lifeboat-agent

fixture: build ## Store what this release writes in e2e/formats/testdata/NAME
	go run ./e2e/formats/write $(NAME)

FUZZ_TIME := 30s
fuzz: build ## Fuzz each parser for FUZZ_TIME
	@tools/fuzz.sh $(FUZZ_TIME)

bench-engine: build bin/restic bin/rsync ## Time only the mover's engine, beside restic and rsync
	go test -run='^$$' -bench=BesideRestic -benchtime=1x -timeout=20m ./spoke/internal/datamover/filesync
	go test -run='^$$' -bench='BesideRsync|TwoStores' -benchtime=1x -timeout=20m ./spoke/internal/datamover/filesync
	go test -run='^$$' -bench=Index -benchtime=1x -timeout=20m ./spoke/internal/datamover/filesync

bench-objects: build ## Time only the capture and restore of Kubernetes objects
	go test -run='^$$' -bench=. -benchtime=1x -timeout=20m ./spoke/internal/resources

.PHONY: kind-up kind-test kind-down bin/kind-lab
KIND_ARCH = $(shell go env GOARCH)
KIND_OCM = $(filter 1,$(OCM))
CSI ?= $(OCM)
OCM_CHARTS ?= https://open-cluster-management.io/helm-charts
KIND_LAB = bin/kind-lab $(if $(KIND_OCM),--ocm --ocm-charts='$(OCM_CHARTS)') $(if $(filter 1,$(CSI)),--csi) --image=dist/lifeboat-$(KIND_ARCH).tar --chart=dist/lifeboat-hub-$(VERSION).tgz

bin/kind:
	@tools/install.sh $@

bin/kind-lab:
	go build -o $@ ./e2e/kind

bin/writer: e2e/kind/writer/main.go
	go build -o $@ ./e2e/kind/writer

bin/%.tar: bin/% bin/image
	bin/image pack $@ lifeboat-$*:kind $(KIND_ARCH) $<

kind-up: ARCHES = $(KIND_ARCH)
kind-up: image charts bin/kind bin/kubectl bin/kind-lab bin/versitygw.tar ## Install Lifeboat on three kind clusters, with OCM=1 through OCM and on a CSI driver
	go build -o bin/ ./hub/cmd/kubectl-lifeboat
	@$(KIND_LAB) up

kind-test: kind-up bin/writer.tar ## Fail over, relocate, back up, restore, upgrade and uninstall there
	@$(KIND_LAB) test

kind-down: bin/kind bin/kind-lab ## Delete the kind clusters and their stores
	bin/kind-lab down

clean: ## Take the lab in .lab down, and remove it and bin/
	if [ -f .lab/lab.json ] && [ -x bin/lab ]; then bin/lab down; fi
	rm -rf .lab bin dist
