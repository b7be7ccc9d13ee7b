# A front for CMake that also sets up what each target needs.
#
#   make          build/frit              LLVM=OFF         the VM alone, with no need for LLVM
#   make demo     classify some digits    COMPILER=OFF     only the runtime, in build/lib
#   make install  under PREFIX            VULKAN=OFF       without that driver; likewise CUDA and VM
#   make test     run the tests           SANITIZE=ON      with ASan and UBSan
#   make lint     check format and style  SANITIZE=thread  with TSan, and only the tests of threads
#   make wheel    build/dist/frit-*.whl   BUILD=DIR        build somewhere else
#   make clean                            PYTHON=OFF       test without the Python package

BUILD = build
PREFIX = /usr/local
COMPILER = ON
LLVM = $(COMPILER)
VM = ON
VULKAN = $(VM)
CUDA = $(VM)
SANITIZE = OFF
# The interpreter cannot load a sanitised library.
PYTHON = $(if $(filter OFF,$(SANITIZE)),ON,OFF)
ONLY = $(if $(filter thread,$(SANITIZE)),$(THREADED_TESTS))
THREADED_TESTS = runtime_pool_test runtime_gpu_test compiler_call_test compiler_host_call_test \
	compiler_failure_test
JOBS := $(shell getconf _NPROCESSORS_ONLN)

NEEDS = build $(if $(filter OFF,$(COMPILER)),,compiler) $(if $(filter OFF,$(LLVM)),,llvm)
CONFIGURE = cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING \
	$(foreach part,COMPILER LLVM VM VULKAN CUDA SANITIZE,-DFRIT_$(part)=$($(part)))
VENV = $(BUILD)/venv
PIP = $(VENV)/bin/pip --quiet --disable-pip-version-check
FOR_TESTS = -DFRIT_TESTS=ON -DFRIT_PYTHON=$(PYTHON) --no-warn-unused-cli \
	-DPython_EXECUTABLE=$(abspath $(VENV))/bin/python

.PHONY: all demo install test lint wheel clean
.NOTPARALLEL:

all:
	@tools/setup.sh $(NEEDS)
	$(CONFIGURE) -DFRIT_TESTS=OFF -DFRIT_PYTHON=OFF
	cmake --build $(BUILD)

demo: all
	@FRIT=$(BUILD)/frit examples/digits/demo.sh

install: all
	DESTDIR=$(DESTDIR) cmake --install $(BUILD) --prefix $(PREFIX) --strip

test: $(if $(filter OFF,$(PYTHON)),,$(VENV)/for-tests)
	@tools/setup.sh $(NEEDS) test
	$(CONFIGURE) $(FOR_TESTS)
	cmake --build $(BUILD) $(addprefix --target ,$(ONLY))
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error \
		$(if $(ONLY),--tests-regex '^($(subst $() ,|,$(ONLY)))$$')

lint: $(VENV)/for-lint
	@tools/setup.sh $(NEEDS) test lint
	$(CONFIGURE) $(FOR_TESTS)
	find include src python tests examples -name '*.[ch]' | xargs clang-format-14 --dry-run --Werror
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	run-clang-tidy-14 -p $(BUILD) -j $(JOBS) -quiet >$(BUILD)/tidy.log 2>&1 || \
		{ sed -e 's/\x1b\[[0-9;]*m//g' -e '/^clang-tidy/d; / generated\.$$/d' $(BUILD)/tidy.log; false; }

wheel: $(VENV)/bin/pip
	@tools/setup.sh $(NEEDS)
	$(PIP) wheel . --no-deps --wheel-dir $(BUILD)/dist --config-settings=cmake.define.FRIT_LLVM=$(LLVM)
	@ls $(BUILD)/dist/*.whl

$(VENV)/bin/pip:
	@tools/setup.sh python
	python3 -m venv $(VENV)

$(VENV)/for-tests: tests/python/requirements.txt
$(VENV)/for-lint: requirements-dev.txt tests/python/requirements.txt examples/requirements.txt \
	examples/frameworks/requirements.txt
$(VENV)/for-tests $(VENV)/for-lint: | $(VENV)/bin/pip
	$(PIP) install $(addprefix -r ,$^)
	touch $@

clean:
	rm -rf $(BUILD)
