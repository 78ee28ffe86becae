# make install PREFIX=DIR   the C library, its header, fmm.pc and the Fortran module's source
# make archive              those and the commands, in ../../dist
# make check PREFIX=DIR     compile and run the examples and the C test against an installed library

PREFIX ?= /usr/local
FC = gfortran
VERSION := $(shell sed -n 's/^const Release = "\(.*\)"/\1/p' ../../internal/version/version.go)
SYSTEM := $(shell go env GOOS)
RELEASE := fmmplan-$(VERSION)-$(SYSTEM)-$(shell go env GOARCH)
DEST = $(DESTDIR)$(PREFIX)
DIST = ../../dist

ifeq ($(SYSTEM),darwin)
LIBRARY = libfmm.dylib
NAMING = -Wl,-install_name,@rpath/$(LIBRARY)
else
LIBRARY = libfmm.so
NAMING = -Wl,-soname,$(LIBRARY)
endif

.PHONY: all install archive check clean
all:
	CGO_ENABLED=1 go build -trimpath -buildmode=c-shared -ldflags '-extldflags $(NAMING)' -o build/$(LIBRARY) .

install: all
	install -d "$(DEST)/lib/pkgconfig" "$(DEST)/include"
	install -m 755 build/$(LIBRARY) "$(DEST)/lib"
	install -m 644 fmm.h fortran/fmm.f90 "$(DEST)/include"
	sed 's/@VERSION@/$(VERSION)/' fmm.pc.in > "$(DEST)/lib/pkgconfig/fmm.pc"

archive:
	$(MAKE) install PREFIX=build/$(RELEASE) DESTDIR=
	CGO_ENABLED=0 go build -trimpath -o build/$(RELEASE)/bin/ ../fmm*
	mkdir -p "$(DIST)"
	tar -czf "$(DIST)/$(RELEASE).tar.gz" -C build $(RELEASE)

check: CONFIG = PKG_CONFIG_PATH="$(PREFIX)/lib/pkgconfig" pkg-config fmm
check: STRICT = -Wall -Wextra -Werror -pedantic
check:
	mkdir -p build
	$(CC) -std=c99 $(STRICT) -o build/product-c examples/product.c $$($(CONFIG) --cflags --libs) -lm
	$(CC) -std=c99 $(STRICT) -pthread -o build/api-test test/api_test.c $$($(CONFIG) --cflags --libs) -lm
	$(CXX) $(STRICT) -fsyntax-only -x c++ fmm.h
	$(FC) -std=f2018 $(STRICT) -fcheck=all -Jbuild -c -o build/fmm.o $$($(CONFIG) --variable=fortran_module)
	$(FC) -std=f2018 $(STRICT) -Ibuild -o build/product-fortran examples/product.f90 build/fmm.o $$($(CONFIG) --libs)
	$(FC) -std=f2018 $(STRICT) -Ibuild -o build/module-test test/module_test.f90 build/fmm.o $$($(CONFIG) --libs)
	cd build && ./product-c && ./product-fortran && ./api-test && ./module-test

clean:
	rm -rf build
