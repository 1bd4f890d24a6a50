a volume is one place for every file call:
  cells:
    - |
      import glob, gzip, os, pathlib, shutil, tarfile, tempfile, zipfile
      root = "/Volumes/shop/raw/drop"
      os.makedirs(f"{root}/in/deep")
      with open(f"{root}/in/a.txt", "w") as file: file.write("a")
      pathlib.Path(root, "in/deep/b.txt").write_text("b")
      shutil.copytree(f"{root}/in", f"dbfs:{root}/copy")
      shutil.move(f"/dbfs{root}/copy/a.txt", f"{root}/moved.txt")
      shutil.rmtree(f"{root}/copy")
      print(sorted(glob.glob(f"{root}/**/*.txt", recursive=True)))
      print(sorted(map(str, pathlib.Path(root).rglob("b.*"))), [folder for folder, _, _ in os.walk(root)])
      print([entry.path for entry in os.scandir(f"{root}/in") if entry.is_file()], os.listdir(path="/Volumes/SHOP"))
      with tarfile.open(f"{root}/t.tar", "w") as archive: archive.add(f"{root}/in", "in")
      with zipfile.ZipFile(shutil.make_archive(f"{root}/z", "zip", f"{root}/in")) as archive: archive.extractall(f"{root}/out")
      with gzip.open(f"{root}/g.gz", "wt") as file: file.write("g")
      with tempfile.NamedTemporaryFile(dir=root) as file: print(os.path.exists(file.name))
      print(pathlib.Path(f"{root}/moved.txt").resolve(), os.path.getsize(f"{root}/out/a.txt".encode()))
  log: |
    ['/Volumes/shop/raw/drop/in/a.txt', '/Volumes/shop/raw/drop/in/deep/b.txt', '/Volumes/shop/raw/drop/moved.txt']
    ['/Volumes/shop/raw/drop/in/deep/b.txt'] ['/Volumes/shop/raw/drop', '/Volumes/shop/raw/drop/in', '/Volumes/shop/raw/drop/in/deep']
    ['/Volumes/shop/raw/drop/in/a.txt'] ['raw']
    True
    /Volumes/shop/raw/drop/moved.txt 1
  leaves: {.headrace/volumes/shop/raw/drop/moved.txt: a, .headrace/volumes/shop/raw/drop/out/deep/b.txt: b}

pandas and NumPy read and write volumes:
  cells:
    - |
      import numpy, os, pandas
      root = "/Volumes/shop/raw/drop"
      os.makedirs(root)
      frame = pandas.DataFrame({"n": [1, 2], "p": ["a", "b"]})
      frame.to_csv(f"{root}/a.csv", index=False)
      frame.to_json(f"dbfs:{root}/a.json")
      frame.to_parquet(f"{root}/a.parquet")
      frame.to_parquet(f"{root}/parts", partition_cols=["p"])
      frame.to_feather(path=f"{root}/a.feather")
      numpy.save(f"{root}/a.npy", [3])
      frames = [pandas.read_csv(f"dbfs:{root}/a.csv"), pandas.read_json(f"{root}/a.json")]
      frames += [pandas.read_parquet(f"{root}/{name}") for name in ("a.parquet", "parts")]
      frames += [pandas.read_feather(f"{root}/a.feather"), pandas.read_csv(f"{root}/a.csv", engine="pyarrow")]
      print([int(frame.n.sum()) for frame in frames], numpy.load(f"{root}/a.npy"))
  log: "[3, 3, 3, 3, 3, 3] [3]\n"

an error names the path as it was written:
  cells: ["open('/Volumes/shop/raw/drop/gone.csv')"]
  error: "No such file or directory: '/Volumes/shop/raw/drop/gone.csv'"

DBFS is the same place under both of its names:
  cells: ["dbutils.fs.put('dbfs:/FileStore/a.txt', 'a');", "print(open('/dbfs/FileStore/a.txt').read())"]
  log: "Wrote 1 bytes.\na\n"
  leaves: {.headrace/dbfs/FileStore/a.txt: a}

"%sh and %fs see volumes":
  cells:
    - "%sh -e\nmkdir -p /Volumes/shop/raw/drop\necho hello > '/Volumes/shop/raw/drop/a.txt'\ncat \"$HEADRACE_VOLUMES\"/shop/raw/drop/a.txt"
    - "%fs cp -r /Volumes/shop/raw/drop dbfs:/kept\nhead dbfs:/kept/a.txt 4"
    - "%sh cat /dbfs/kept/a.txt"
  log: "hello\nTrue\nhell\nhello\n"

the replaced functions still pickle and do not bind:
  cells:
    - |
      import os, pickle
      class Holder: stat = os.stat
      print(pickle.loads(pickle.dumps(os.listdir)) is os.listdir, Holder().stat(".").st_nlink > 0)
  log: "True True\n"
