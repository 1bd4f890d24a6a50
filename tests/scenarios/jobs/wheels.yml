name: a wheel is built from the bundle's artifacts, and again after an edit
steps:
  - write:
      databricks.yml: |
        bundle: {name: b}
        artifacts:
          greeter: {type: whl, path: package, build: python build.py}
        resources:
          jobs:
            j:
              parameters: [{name: who, default: job}]
              environments: [{environment_key: e, spec: {dependencies: [./package/dist/*.whl]}}]
              tasks:
                - task_key: named
                  environment_key: e
                  python_wheel_task: {package_name: greeter, entry_point: greet, named_parameters: {who: task, how: kindly}}
                - task_key: positional
                  libraries: [{whl: ./package/dist/*.whl}]
                  python_wheel_task: {package_name: greeter, entry_point: greet, parameters: [only]}
      package/greeter.py: "import sys\ndef main():\n    print('hello', sys.argv[1:])\n"
      package/build.py: |
        import os, zipfile
        files = {
            "greeter.py": open("greeter.py").read(),
            "greeter-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeter\nVersion: 1.0\n",
            "greeter-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "greeter-1.0.dist-info/entry_points.txt": "[tasks]\ngreet = greeter:main\n",
            "greeter-1.0.dist-info/RECORD": "",
        }
        os.makedirs("dist", exist_ok=True)
        with zipfile.ZipFile("dist/greeter-1.0-py3-none-any.whl", "w") as wheel:
            for name, text in files.items():
                wheel.writestr(zipfile.ZipInfo(name), text)
  - do: validate
  - files: {package/dist: false}
  - do: run j
    says: ["hello ['--who=job', '--how=kindly']", "hello ['only']"]
  - write: {package/greeter.py: "def main():\n    print('goodbye')\n"}
  - do: run j --only named
    says: [goodbye]
  - write: {package/build.py: "raise SystemExit('the compiler is on holiday')"}
  - do: run j
    exit: 2
    says: ["databricks.yml:3  BUILD_FAILED", the compiler is on holiday]
---
name: without build lines, uv builds the wheel
steps:
  - write:
      databricks.yml: |
        bundle: {name: b}
        artifacts: {default: {type: whl}}
        resources:
          jobs:
            j:
              tasks:
                - {task_key: t, libraries: [{whl: dist/*.whl}], python_wheel_task: {package_name: plain, entry_point: main}}
      pyproject.toml: |
        [project]
        name = "plain"
        version = "1.0"
        [build-system]
        requires = ["uv_build"]
        build-backend = "uv_build"
      src/plain/__init__.py: "def main():\n    print('built by uv')\n"
  - do: run j
    env: {UV_OFFLINE: "1"}
    says: [built by uv]
