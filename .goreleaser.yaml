# Makes an archive and a .deb in dist/. See docs/install.md.
version: 2
project_name: weft

before:
  hooks:
    - packaging/completions

builds:
  - id: weft
    main: ./cmd/weft
    env: [CGO_ENABLED=0]
    targets: [linux_amd64_v1]
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s]
  - id: libweft
    main: ./cmd/libweft
    binary: libweft
    buildmode: c-shared
    env: [CGO_ENABLED=1]
    targets: [linux_amd64_v1]
    flags: [-trimpath, -buildvcs=true]
    ldflags: ["-s '-extldflags=-Wl,--version-script={{ .Env.PWD }}/cmd/libweft/exports.map'"]

archives:
  - formats: [tar.gz]
    wrap_in_directory: true
    files:
      - LICENSE
      - README*
      - docs/*
      - {src: packaging/weft.icd, strip_parent: true}
      - {src: packaging/generated/*, dst: completions, strip_parent: true}

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The weft maintainers
    homepage: https://github.com/weftcompute/weft
    license: Apache-2.0
    section: devel
    description: |-
      compiler and OpenCL driver for data-parallel kernels
      weft compiles OpenCL C, LLVM IR and SPIR-V, and runs them on every core of
      the processor or on a GPU. This package has the command and the driver.
    dependencies: ["libc6 (>= 2.34)"]
    recommends: ["ocl-icd-libopencl1 | libopencl1"]
    provides: [opencl-icd]
    libdirs:
      cshared: /usr/lib/x86_64-linux-gnu
    contents:
      - {src: packaging/weft.icd, dst: /etc/OpenCL/vendors/weft.icd}
      - {src: packaging/generated/weft.bash, dst: /usr/share/bash-completion/completions/weft}
      - {src: packaging/generated/weft.zsh, dst: /usr/share/zsh/vendor-completions/_weft}
      - {src: packaging/generated/weft.fish, dst: /usr/share/fish/vendor_completions.d/weft.fish}
      - {src: LICENSE, dst: /usr/share/doc/weft/copyright}
      - {src: docs/*.md, dst: /usr/share/doc/weft/}

release:
  disable: true
changelog:
  disable: true
