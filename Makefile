# A front door to CMake. Each target first installs the Debian or Ubuntu packages that it lacks.
BUILD ?= build
CMAKE_FLAGS ?=
JOBS ?= $(shell nproc)

.PHONY: all demo deb test lint clean

all:
	@scripts/install-packages build
	cmake -S . -B $(BUILD) -G Ninja -DOSTIUM_TESTS=OFF $(CMAKE_FLAGS)
	cmake --build $(BUILD)

demo: all
	$(BUILD)/ostium phantom --seed 2 -o $(BUILD)/demo > /dev/null
	$(BUILD)/ostium ffr $(BUILD)/demo/mask.nii.gz -o $(BUILD)/demo

deb: all
	@scripts/install-packages deb
	cd $(BUILD) && cpack

test:
	@scripts/install-packages build test
	cmake -S . -B $(BUILD) -G Ninja -DOSTIUM_TESTS=ON $(CMAKE_FLAGS)
	cmake --build $(BUILD)
	OMP_WAIT_POLICY=passive ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure

lint:
	@scripts/install-packages build test lint
	cmake -S . -B $(BUILD) -G Ninja -DOSTIUM_TESTS=ON $(CMAKE_FLAGS)
	scripts/lint $(BUILD)

clean:
	rm -rf $(BUILD)
