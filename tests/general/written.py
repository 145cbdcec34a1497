"""Written crashes, most of which need a GPU, a scheduler or a service, and near misses that must get no answer.

Each row is the expected rule (empty for silence), a phrase of its answer, the error's last line, and its frames.
A frame is the reporter's line, or `path:function:line` inside a library.
"""
# ruff: noqa: E501

TRAINER = "transformers/trainer.py:training_step:loss = model(**inputs)"
REPLICA = "torch/nn/parallel/data_parallel.py:forward:outputs = self.parallel_apply(replicas)"
LIBRARY = "somelib/core.py:run:step(x)"
GETATTR = "torch/nn/modules/module.py:__getattr__:raise AttributeError("
WRAPPED = "transformers/trainer_utils.py:__call__:return self.data_collator(features)"
FETCH = "torch/utils/data/_utils/fetch.py:fetch:return self.collate_fn(data)"
WANDB = "wandb/sdk/wandb_init.py:init:run = wi.init()"
HUB = "huggingface_hub/hf_api.py:create_repo:raise_for_status(r)"
PANDAS = "pandas/core/frame.py:__getitem__:indexer = self.columns.get_loc(key)"
LOAD = "torch/serialization.py:load:return unpickler.load()"
SPAWN = "multiprocessing/spawn.py:_main:self = pickle.load(parent)"
NO_CLASS = "AttributeError: Can't get attribute 'Net' on <module '__main__' (built-in)>"
CONDA = "CondaError: Run 'conda init' before 'conda activate'"

ROWS = {
    "attributes": [
        ("setting-missing", "`optim.lr`", "ConfigAttributeError: Key 'lr' is not in struct\n    full_key: optim.lr", "c.lr"),
        ("super-not-called", "super()", "AttributeError: cannot assign module before Module.__init__() call", "self.a = b"),
        ("not-on-object", "next(iter(", "AttributeError: 'DataLoader' object has no attribute 'ndim'", "x.ndim"),
        ("read-only", "`self.device`", "AttributeError: can't set attribute", "self.device = 1"),
        ("not-on-object", "`env` is a `Maze`", "AttributeError: 'Maze' object has no attribute 'goal'", "env.goal"),
        ("", "", "AttributeError: 'NoneType' object has no attribute 'x'", "run()", LIBRARY),
    ],
    "autograd": [
        ("changed-in-place", "broadcast_buffers", "RuntimeError: modified by an inplace operation: [torch.cuda.LongTensor [1, 8]] is at version 4", "loss.backward()"),
        ("no-graph", "no_grad", "RuntimeError: element 0 does not require grad and does not have a grad_fn", "loss.backward()"),
        ("", "", "RuntimeError: element 0 does not require grad and does not have a grad_fn", "run()", LIBRARY),
        ("nothing-to-train", "ModuleList", "ValueError: optimizer got an empty parameter list", "Adam(p)"),
        ("nothing-to-step", "frozen", "AssertionError: No inf checks were recorded for this optimizer.", "scaler.step(o)"),
        ("", "", "RuntimeError: derivative for floor_divide is not implemented", "loss.backward()"),
    ],
    "calls": [
        ("unexpected-keyword", "`Folder` has no", "TypeError: __init__() got an unexpected keyword argument 'k'", "Folder(k=1)"),
        ("unexpected-keyword", "batch's keys", "TypeError: forward() got an unexpected keyword argument 'k'", "t.train()", TRAINER),
        ("surplus-argument", "+ json.dump(a, f)", "TypeError: dumps() takes 1 positional argument but 2 were given", "json.dumps(a, f)"),
        ("missing-argument", "nn.MSELoss", "TypeError: mse_loss() missing 2 required positional arguments: 'input' and 'target'", "F.mse_loss()"),
        ("", "", "TypeError: step() got an unexpected keyword argument 'k'", "run()", LIBRARY),
    ],
    "checkpoints": [
        ("pickled-class", "`Net`", NO_CLASS, "torch.load(p)", LOAD),
        ("pickled-class", "version of `numpy`", "AttributeError: Can't get attribute '_a' on <module 'numpy' from 'a.py'>", "pickle.loads(a)"),
        ("whole-model", "torch.load(p)", "TypeError: Expected state_dict to be dict-like, got <class 'str'>.", "m.load_state_dict(p)"),
        ("optimizer-state", "new optimizer", "ValueError: loaded state dict has a different number of parameter groups", "o.load_state_dict(s)"),
        ("not-a-pickle", "cut short", "EOFError: Ran out of input", "torch.load(p)", LOAD),
        ("", "", "EOFError: Ran out of input", "start()", SPAWN),
    ],
    "classes": [
        ("not-in-worker", "`.py` file", NO_CLASS, "start()", SPAWN),
        ("no-forward", "nn.Sequential", 'NotImplementedError: Module [ModuleList] is missing the required "forward" function', "layers(x)"),
        ("abstract-method", "`step`", "TypeError: Can't instantiate abstract class A with abstract method step", "A()"),
        ("super-of-another-class", "+ super().__init__()", "TypeError: super(type, obj): obj must be an instance or subtype of type", "super(A, self).__init__()"),
        ("", "", "TypeError: Thing() takes no arguments", "run()", LIBRARY),
    ],
    "configs": [
        ("not-on-search-path", "`base.yaml`", "MissingConfigException: In 'a': Could not load 'base'.", "main()"),
        ("not-filled-in", "`a.b=...`", "MissingMandatoryValue: Missing mandatory value: a.b", "c.a.b"),
        ("auto-not-filled", "explicit value", "ValueError: `zero.size` not found in kwargs. Please specify it without `auto`", "prepare()"),
        ("number-as-string", "2.0e-4", "TypeError: '<=' not supported between instances of 'float' and 'str'", "Adam(p)", "torch/optim/adam.py:__init__:if not 0.0 <= lr:"),
        ("", "", "TypeError: '<=' not supported between instances of 'float' and 'str'", "if 0.5 <= name:"),
    ],
    "containers": [
        ("not-in-list", "`names`", "ValueError: 'a' is not in list", "names.index(x)"),
        ("", "", "TypeError: unhashable type: 'list'", "run()", LIBRARY),
    ],
    "conversions": [
        ("none-as-path", "never set", "TypeError: expected str, bytes or os.PathLike object, not NoneType", "open(p)"),
        ("not-numeric", "ToTensor", "RuntimeError: Could not infer dtype of JpegImageFile", "torch.tensor(i)"),
        ("not-token-ids", "batch_decode", "TypeError: argument 'ids': 'list' object cannot be interpreted as an integer", "t.decode(i)"),
        ("not-copyable", "generator", "TypeError: cannot pickle 'generator' object", "deepcopy(a)"),
        ("", "", "TypeError: must be real number, not str", "run()", LIBRARY),
    ],
    "data": [
        ("path-as-config", "data_dir", "InvalidConfigName: Bad characters from black list '/' found in 'a/b'.", "load_dataset(n, p)"),
        ("no-config", "Use `en-de`", "ValueError: BuilderConfig 'en_de' not found. Available: ['en-de', 'fr-it']", "load_dataset(a, b)"),
        ("config-needed", "`cola`", "ValueError: Config name is missing.\nPlease pick one among the available configs: ['cola']", "load_dataset(a)"),
        ("mixed-json-types", "`answer`", "ArrowInvalid: JSON parse error: Column(/answer) changed from string to number in row 2", "load_dataset(a)"),
        ("", "", "KeyError: 'text'", "run()", LIBRARY),
    ],
    "dataframes": [
        ("no-column", ".iloc", "KeyError: 7", "df[i]", PANDAS),
        ("ragged-csv", "sep=", "ParserError: Error tokenizing data. C error: Expected 2 fields in line 5, saw 3", "read_csv(p)"),
        ("concat-needs-a-list", "+ pd.concat([a, b])", "TypeError: first argument must be an iterable of pandas objects", "pd.concat(a, b)"),
        ("", "", "KeyError: 'spam'", "df.apply(encode)", "pandas/core/apply.py:apply:f(x)", "codes[label]"),
    ],
    "devices": [
        ("no-gpu", "--gres", "RuntimeError: No CUDA GPUs are available", "m.cuda()"),
        ("busy", "nvidia-smi", "RuntimeError: CUDA error: CUDA-capable device(s) is/are busy or unavailable", "m.cuda()"),
        ("faulty", "another GPU", "RuntimeError: CUDA error: uncorrectable ECC error encountered", "m.cuda()"),
        ("no-workspace-memory", "smaller batch", "RuntimeError: cuDNN error: CUDNN_STATUS_NOT_INITIALIZED", "m(x)"),
        ("mps-float64", ".float()", "TypeError: Cannot convert a MPS Tensor to float64 dtype", "x.to(d)"),
        ("mps-operator", "FALLBACK=1", "NotImplementedError: The operator 'aten::a' is not currently implemented for the MPS device", "m(x)"),
        ("optimizer-state", "before creating", "RuntimeError: Tensors of the same index must be on the same device and the same dtype", "o.step()"),
        ("legacy-constructor", "as_tensor", "TypeError: expected CPU (got CUDA)", "torch.Tensor(x)"),
        ("", "", "RuntimeError: CUDA error: an illegal memory access was encountered", "m(x)"),
    ],
    "dimensions": [
        ("rank", "2 dimensions, where 4", "RuntimeError: Expected 3D (unbatched) or 4D (batched) input to conv2d, but got input of size: [8, 9]", "m(x)", LIBRARY),
        ("rank", "1 dimensions, fewer", "IndexError: too many indices for tensor of dimension 1", "x[0, 0]"),
        ("no-such-dimension", "unsqueeze", "IndexError: Dimension out of range (expected to be in range of [-1, 0], but got 1)", "x.sum(1)"),
        ("", "", "ValueError: x must have 2 or fewer dimensions", "plot(x)", LIBRARY),
    ],
    "empty": [
        ("too-few-to-split", "one sample", "ValueError: With n_samples=1, test_size=0.2 and train_size=None, the resulting train set will be empty.", "split(x)"),
        ("", "", "ValueError: test_size=90 should be either positive and smaller than the number of samples 40 or a float", "split(x)"),
        ("zero-divisor", "warmup", "ZeroDivisionError: float division by zero", "lr = base * step / span"),
        ("sample-too-large", "min(k", "ValueError: Sample larger than population or is negative", "sample(a, 9)"),
        ("nothing-next", "`batches`", "StopIteration", "next(batches)"),
        ("", "", "ZeroDivisionError: division by zero", "run()", LIBRARY),
    ],
    "files": [
        ("unknown-extension", "no file extension", "ValueError: Unknown file type: a/1.25", 'raise ValueError(f"Unknown file type: {p}")'),
        ("closed-file", "`with`", "ValueError: I/O operation on closed file.", "log.write(a)"),
        ("two-modes", '"r+"', "ValueError: must have exactly one of create/read/write/append mode", "open(p, 'wr')"),
        ("already-exists", "exist_ok=True", "FileExistsError: [Errno 17] File exists: 'out'", "os.makedirs(p)"),
        ("resource-not-downloaded", "nltk.downloader punkt", f"LookupError: \n{'*' * 70}\n  >>> nltk.download('punkt')", "split(t)", "nltk/data.py:find:raise LookupError(text)"),
        ("", "", "LookupError: unknown encoding: utf-9", "open(p)"),
    ],
    "flags": [
        ("hydra-override", "+a.b=", "ConfigCompositionException: Could not override 'a.b'.", "main()"),
        ("not-an-option", "['wandb']", "ValueError: w is not supported, only mlflow, wandb are supported.", "Trainer(a)"),
        ("", "", "ValueError: zzz is not supported, only mlflow, wandb are supported.", "Trainer(a)"),
    ],
    "hub": [
        ("refused", "write token", "HfHubHTTPError: 403 Client Error: Forbidden", "push()", HUB),
        ("no-repository", "`a/b`", "OSError: a/b is not a local folder and is not a valid model identifier", "load()"),
        ("no-repository", "one letter", "OSError: t is not a local folder and is not a valid model identifier", "load()"),
        ("", "", "HTTPError: 403 Client Error: Forbidden", "get()", LIBRARY),
    ],
    "indexes": [
        ("index-past-end", "matched no files", "IndexError: list index out of range", "glob('a/*.pt')[0]"),
        ("index-past-end", "`seen` is too short", "IndexError: list assignment index out of range", "seen[ids[i]] = 1"),
        ("regex-group", "findall", "IndexError: no such group", "found[1]"),
        ("", "", "IndexError: list index out of range", "run()", LIBRARY),
    ],
    "killed": [
        ("no-terminal", "nohup", "EOFError: EOF when reading a line", "input()"),
        ("output-closed", "tmux", "BrokenPipeError: [Errno 32] Broken pipe", "print(x)"),
        ("native-crash", "PYTHONFAULTHANDLER", "Segmentation fault (core dumped)"),
        ("", "", "BrokenPipeError: [Errno 32] Broken pipe", "link.send(x)"),
        ("", "", "CalledProcessError: Command 'a' returned non-zero exit status 1.", "subprocess.run(a)"),
    ],
    "layers": [
        ("attention-width", "nn.Linear(514, 64)", "AssertionError: was expecting embedding dimension of 64, but got 514", "a(x)"),
        ("attention-heads", "divides", "AssertionError: embed_dim must be divisible by num_heads", "Attention(9, 2)"),
        ("batch-of-one", "drop_last", "ValueError: Expected more than 1 value per channel when training", "m(x)"),
        ("", "", "ValueError: in_channels must be a positive integer", "Conv(0)"),
    ],
    "lookups": [
        ("dropped-by-trainer", "remove_unused_columns", "KeyError: 'ids'", "t.train()", TRAINER, "/job/a.py:compute_loss:inputs['ids']"),
        ("key-missing", "one letter", "KeyError: 'n'", "codes[label]"),
        ("", "", "KeyError: 'tags'", "run()", LIBRARY),
    ],
    "loops": [
        ("pinned-on-gpu", "pin_memory=False", "RuntimeError: cannot pin it: only dense CPU tensors can be pinned", "next(b)"),
        ("left-in-eval", "model.train()", "RuntimeError: cudnn RNN backward can only be called in training mode", "l.backward()"),
        ("not-logged", "Monitor `val/loss`", "MisconfigurationException: `ModelCheckpoint(monitor='val_loss')` could not find the monitored key in the returned metrics: ['val/loss', 'epoch'].", "t.fit(m)"),
        ("nothing-to-resume", "checkpoint-N", "ValueError: Can't find a valid checkpoint at out", "t.train(p)"),
        ("no-loss", "`labels`", "AttributeError: 'NoneType' object has no attribute 'backward'", "t.train()", TRAINER),
        ("", "", "AttributeError: 'Engine' object has no attribute 'backward'", "t.train()", TRAINER),
    ],
    "losses": [
        ("layout", "view(-1", "RuntimeError: 0D or 1D target tensor expected, multi-target not supported", "f(a, b)"),
        ("not-probabilities", "BCEWithLogitsLoss", "RuntimeError: all elements of input should be between 0 and 1", "f(a, b)"),
        ("", "", "RuntimeError: the solver failed to converge", "solve()"),
    ],
    "metrics": [
        ("binary-average", 'average="macro"', "ValueError: Target is multiclass but average='binary'.", "f1_score(a, b)"),
        ("scores-as-classes", "argmax", "ValueError: Classification metrics can't handle a mix of binary and continuous targets", "f(a, b)"),
        ("lengths-differ", "8 and 4", "ValueError: Found input variables with inconsistent numbers of samples: [8, 4]", "f(a, b)"),
        ("other-features", "fit_transform", "ValueError: X has 5 features, but SVC is expecting 9 features as input.", "m.predict(x)"),
        ("class-missing", "rare", "ValueError: Only one class present in y_true.", "f(a, b)"),
        ("", "", "ValueError: pos_label=1 is not a valid label", "f(a, b)"),
    ],
    "model_inputs": [
        ("unused-in-generate", "tokenizer returns", "ValueError: The following `model_kwargs` are not used by the model: ['token_type_ids']", "m.generate(**b)"),
        ("cannot-generate", "AutoModelForCausalLM", "TypeError: The current model class (A) is not compatible with `.generate()`", "m.generate(i)"),
        ("no-decoder-input", "`labels`", "ValueError: You have to specify either decoder_input_ids or embeds", "m(**b)"),
        ("incomplete-folder", "snapshots", "OSError: /c/models--a--b does not appear to have a file named config.json.", "load(p)"),
        ("", "", "ValueError: The model did not return a loss from the inputs. The inputs it received are input_ids.", "t.train()"),
    ],
    "modules": [
        ("conda-not-activated", "profile.d/conda.sh", CONDA),
        ("not-installed", "`conda activate` failed", f"ModuleNotFoundError: No module named 'peft'\n\n{CONDA}", "import peft"),
        ("optional-dependency", "extra `gym[box2d]`", "DependencyNotInstalled: box2D is not installed, run `pip install gym[box2d]`", "make()", "gym/envs/a.py:f:raise E"),
        ("pickled-module", "pickled", "ModuleNotFoundError: No module named 'nets'", "torch.load(p)", LOAD),
        ("", "", "ImportError: Please install it with `pip install strangers-name`", "run()", LIBRARY),
    ],
    "names": [
        ("missing-self", "+ self.size + 1", "NameError: name 'size' is not defined. Did you mean: 'self.size'?", "size + 1"),
        ("", "", "NameError: name 'np' is not defined", "run()", LIBRARY),
    ],
    "numbers": [
        ("zero-step", "max(1, n // k)", "ValueError: range() arg 3 must not be zero", "range(0, n, n // k)"),
        ("device-string", "CUDA_VISIBLE_DEVICES", "RuntimeError: Invalid device string: 'cuda:0,1'", "m.to(d)"),
        ("", "", "TypeError: slice indices must be integers or None", "run()", LIBRARY),
    ],
    "operators": [
        ("unpacking", "labels=[0, 1]", "ValueError: not enough values to unpack (expected 4, got 1)", "a, b, c, d = confusion_matrix(y, p).ravel()"),
        ("unary", "`scores` is a dict", "TypeError: bad operand type for unary -: 'dict'", "return -scores"),
        ("operands", "stray comma", "TypeError: '<=' not supported between instances of 'tuple' and 'float'", "a <= b"),
        ("unpacking", "squeeze", "ValueError: too many values to unpack (expected 2)", "m(x)", "somelib/a.py:f:a, b = input_shape"),
        ("", "", "ValueError: too many values to unpack (expected 2)", "run()", LIBRARY),
    ],
    "own_checks": [
        ("assertion", "`width` is not a multiple of `heads`", "AssertionError", "assert width % heads == 0"),
        ("assertion", "Set `args.decay` to `'none'`", "AssertionError: no", 'assert args.decay == "none", "no"'),
        ("assertion", "`a` and `b`", "AssertionError", "assert mode in ('a', 'b')"),
        ("assertion", "`files` is empty", "AssertionError", "assert len(files) > 0"),
        ("assertion", "`p` does not exist", "AssertionError", "assert os.path.exists(p)"),
        ("assertion", "`loss` has become NaN", "AssertionError", "assert not torch.isnan(loss).any()"),
        ("", "", "AssertionError: too few", "assert last - first >= wanted, 'too few'"),
        ("", "", "AssertionError", "run()", "somelib/a.py:f:assert len(files) > 0"),
    ],
    "own_errors": [
        ("syntax", "text, and not code", "SyntaxError: invalid syntax. Perhaps you forgot a comma?", "model knows answer"),
        ("syntax", "merge conflict", "SyntaxError: invalid syntax", "<<<<<<< HEAD"),
        ("", "", "SyntaxError: invalid syntax", "run()", LIBRARY),
    ],
    "own_modules": [
        ("not-in-module", "`os.path`", "AttributeError: module 'posixpath' has no attribute 'joinos'", "os.path.joinos(a)"),
        ("not-in-own-module", "`SIZE`", "ImportError: cannot import name 'SIZE' from 'config' (/job/config.py)", "from config import SIZE"),
        ("relative-import", "python -m", "ImportError: attempted relative import with no known parent package", "from . import a"),
        ("", "", "AttributeError: module 'somelib' has no attribute 'a'", "somelib.a"),
    ],
    "own_raises": [
        ("unknown-option", "`kind` is `gru`", "ValueError: Unknown model gru", 'raise ValueError(f"Unknown model {kind}")'),
        ("missing-path", "working directory", "FileNotFoundError: Vocabulary not found at data/v.txt", "raise FileNotFoundError(text)"),
        ("missing-path", "extensions", "ValueError: No training images found", "raise ValueError(text)"),
        ("", "", "ValueError: The budget is too small", "raise ValueError(text)"),
        ("", "", "ValueError: Invalid shape (1, 2)", 'raise ValueError(f"Invalid shape {x.shape}")'),
    ],
    "parallel": [
        ("scalar-input", "torchrun", "RuntimeError: chunk expects at least a 1-dimensional tensor", "t.train()", TRAINER, REPLICA),
        ("by-accident", "CUDA_VISIBLE_DEVICES=0", "RuntimeError: found at least two devices, cuda:0 and cuda:1!", "m(x)", REPLICA),
        ("misplaced", "`cpu`", "RuntimeError: module must have its parameters and buffers on device cuda:0 (device_ids[0]) but found one of them on device: cpu", "m(x)"),
        ("outputs-differ", "pads", "RuntimeError: Input tensor at index 1 has invalid shape [4, 5], but expected [4, 6]", "m(x)"),
        ("", "", "RuntimeError: chunk expects at least a 1-dimensional tensor", "x.chunk(2)"),
        ("", "", "RuntimeError: found at least two devices, cuda:0 and cpu!", "m(x)", REPLICA),
    ],
    "passed": [
        ("own-model", "num_labels=1", "AttributeError: 'Judge' object has no attribute 'score'", "t.train()", "trl/trainer/utils.py:get_reward:model.score(h)", GETATTR),
        ("no-dataset", "never set", "TypeError: object of type 'NoneType' has no len()", "len(b)", "torch/utils/data/sampler.py:__len__:len(self.data)"),
        ("", "", "AttributeError: 'list' object has no attribute 'shape'", "run()", LIBRARY),
    ],
    "paths": [
        ("malformed", ".strip()", "FileNotFoundError: [Errno 2] No such file or directory: 'a.txt '", "open(p)"),
        ("not-found", "a.txt", "OSError: No such file or directory:  a.txt", "open(p)"),
        ("no-adapter", "checkpoint-N", "ValueError: Can't find 'adapter_config.json' at 'out'", "load(p)"),
        ("", "", "FileNotFoundError: [Errno 2] No such file or directory", "link.connect(a)"),
    ],
    "prompts": [
        ("removed-before-collating", "`spans`", "KeyError: 'spans'", WRAPPED, "row['spans']"),
        ("", "", "KeyError: 'input_ids'", WRAPPED, "row['input_ids']"),
        ("removed-before-collating", "`image`", "KeyError: 'image'\n\nargs = TrainingArguments(out)", TRAINER, FETCH, "row['image']"),
        ("", "", "KeyError: 'image'", TRAINER, FETCH, "row['image']"),
        ("image-cut", "max_length", "ValueError: The number of image start tokens and image end tokens should be the same.", "model(x)"),
        ("image-tags", "Truncation", "RuntimeError: The size of tensor a (3) must match the size of tensor b (2)", "assert (bos_pos[0] == eos_pos[0]).all()"),
        ("trainer-column", "`chosen` and `rejected`", "KeyError: 'chosen'", "DPOTrainer(a)", "trl/trainer/dpo_trainer.py:f:row[key]"),
        ("chat-messages", "ShareGPT", "UndefinedError: 'dict object' has no attribute 'role'", "f(m)", "transformers/utils/chat_template_utils.py:f:render()"),
        ("ignored-label-decoded", "-100", "OverflowError: out of range integral type conversion attempted", "f(i)", "transformers/a.py:_decode:g(i)"),
        ("too-long", "904 tokens", "ValueError: The decoder prompt (length 5000) is longer than the maximum model length of 4096.", "f(p)"),
        ("too-long", "4 tokens", "BadRequestError: The maximum context length is 16 tokens. However, you requested 20 tokens", "f(p)"),
        ("", "", "KeyError: 'margin'", "DPOTrainer(a)", "trl/trainer/dpo_trainer.py:f:row[key]"),
    ],
    "quantized": [
        ("configured-twice", "only inside", "ValueError: You can't pass `load_in_4bit` as a kwarg when passing `quantization_config`", "load()"),
        ("moved", "device_map", "ValueError: `.to` is not supported for `8-bit` bitsandbytes models.", "m.to(d)"),
        ("moved", "incompatible", "ValueError: `.to` is not supported for `4-bit` models.", "load()", "accelerate/big_modeling.py:dispatch_model:model.to(d)"),
        ("", "", "ValueError: `.half()` is fine here", "load()"),
    ],
    "rows": [
        ("not-collatable", "ToTensor", "TypeError: default_collate: batch must contain tensors; found <class 'PIL.Image.Image'>", "next(b)"),
        ("rows-not-dicts", "TensorDataset", "TypeError: vars() argument must have __dict__ attribute", "t.train()", "transformers/data/data_collator.py:f:vars(f)"),
        ("worker-died", "num_workers=0", "RuntimeError: DataLoader worker (pid(s) 7) exited unexpectedly", "next(b)"),
        ("image-names", "Image.open", "ValueError: Could not make a flat list of images from ['a.png']", "p(i)"),
        ("", "", "TypeError: vars() argument must have __dict__ attribute", "vars(a)"),
    ],
    "services": [
        ("local-proxy", "no_proxy", "HTTPError: 502 Server Error: Bad Gateway for url: http://127.0.0.1:8000/v1", "post()"),
        ("refused", "502", "HTTPError: 502 Server Error: Bad Gateway for url: https://example.org/v1", "post()"),
        ("nothing-listening", "`localhost:8000`", "ConnectionError: Pool(host='localhost', port=8000): Connection refused", "post()"),
        ("certificate", "SSL_CERT_FILE", "SSLError: [SSL: CERTIFICATE_VERIFY_FAILED]", "get()"),
        ("no-api-key", "`OPENAI_API_KEY`", "OpenAIError: The api_key client option must be set, or OPENAI_API_KEY", "Client()"),
        ("", "", "ConnectionRefusedError: [Errno 111] Connection refused", "start()", SPAWN),
    ],
    "shapes": [
        ("concatenation", "3 against 2", "RuntimeError: Sizes must match except in dimension 1. Expected size 3 but got size 2 for tensor number 1", "cat(a)"),
        ("mismatch", "transposed", "ValueError: operands could not be broadcast together with shapes (2,3) (3,2)", "a + b"),
        ("", "", "ValueError: expected sequence of length 3 at dim 1 (got 0)", "tensor(a)"),
    ],
    "stops": [
        ("launcher-signalled", "does not protect", "SignalException: Process 7 got signal: 1", "main()"),
        ("hangup", "tmux", "[1]+  Hangup  python train.py"),
        ("terminated", "SIGTERM", "Terminated"),
        ("node-failed", "--requeue", "srun: error: Node failure on n1"),
        ("cell-exited", "sys.exit", "An exception has occurred, use %tb to see the full traceback."),
        ("interrupted", "py-spy", "KeyboardInterrupt", "sync()", "torch/distributed/distributed_c10d.py:barrier:work.wait()"),
        ("", "", "SignalException: Process 7 got signal: 10", "main()"),
    ],
    "storage": [
        ("no-permission", "leading `/`", "PermissionError: [Errno 13] Permission denied: '/out'", "os.mkdir(p)"),
        ("no-permission", "HF_HOME", "PermissionError: [Errno 13] Permission denied: '/a/huggingface/b'", "load()"),
        ("disk-full", "quota -s", "OSError: [Errno 122] Disk quota exceeded", "save()"),
        ("open-files", "ulimit", "OSError: [Errno 24] Too many open files", "open(p)"),
        ("encoding", "PYTHONUTF8", "UnicodeDecodeError: 'gbk' codec can't decode byte 0x80", "open(p).read()"),
        ("encoding", "Join the bytes", "UnicodeDecodeError: 'utf-8' codec can't decode byte 0xe3", "part.decode()"),
        ("host-memory", "RAM", "MemoryError: Unable to allocate 9 TiB for an array", "np.ones(n)"),
        ("", "", "PermissionError: [Errno 1] Operation not permitted", "os.nice(-1)"),
    ],
    "tensors": [
        ("needs-floats", ".float()", "RuntimeError: Found dtype Double but expected Float", "loss.backward()"),
        ("argument-types", "`//`", "TypeError: empty() received an invalid combination of arguments - got (float), but expected", "Linear(a / 2)"),
        ("device-assert", "number of classes", "RuntimeError: CUDA error: device-side assert triggered", "m(x)"),
        ("", "", "TypeError: max() received an invalid combination of arguments - got (Tensor, Size), but expected", "max(a, b)"),
    ],
    "texts": [
        ("numbered-name", "'best'", "ValueError: invalid literal for int() with base 10: 'best'", "steps = [int(d.split('-')[1]) for d in os.listdir(out)]"),
        ("not-a-number", "'id'", "ValueError: invalid literal for int() with base 10: 'id'", "int(line.split(',')[0])"),
        ("not-a-number", "'pos'", "ValueError: could not convert string to float: 'pos'", "float(x)"),
        ("", "", "ValueError: could not convert string to float: 'pos'", "run()", LIBRARY),
    ],
    "trackers": [
        ("no-run", "wandb.run is not None", "Error: You must call wandb.init() before wandb.log()", "wandb.log(m)"),
        ("no-key", "wandb login", "UsageError: api_key not configured (no-tty).", "wandb.init()", WANDB),
        ("failed", "`entity`", "CommError: permission denied", "wandb.init()", WANDB),
        ("failed", "WANDB_MODE=offline", "CommError: Run initialization has timed out after 90 sec.", "wandb.init()", WANDB),
        ("not-started", "SERVICE_WAIT", "ServiceStartTimeoutError: Timed out waiting for wandb service to start", "wandb.init()", WANDB),
        ("process-gone", "debug-internal.log", "Exception: The wandb backend process has shutdown", "wandb.log(m)"),
        ("config-changed", "allow_val_change", 'ConfigError: Attempted to change value of key "lr" from 1 to 2', "update(c)"),
        ("", "", "UsageError: not logged in", "run()", LIBRARY),
    ],
    "values": [
        ("unsupported", "type=int", "TypeError: 'str' object cannot be interpreted as an integer", "range(args.epochs)"),
        ("indexed-by-name", "`res` is a list", "TypeError: list indices must be integers or slices, not str", "zip(res['a'], res['b'])"),
        ("optional-import", "sdpa", "TypeError: 'NoneType' object is not callable", "flash_attn_func(q)"),
        ("", "", "TypeError: 'bool' object is not subscriptable", "a[0] + b[0]"),
    ],
    "wrappers": [
        ("not-wrapped", "getattr(model", "AttributeError: 'Net' object has no attribute 'module'", "model.module", GETATTR),
        ("not-a-peft-model", "get_peft_model", "AttributeError: 'Net' object has no attribute 'merge_and_unload'", "m.merge_and_unload()"),
        ("", "", "AttributeError: 'PeftModel' object has no attribute 'merge_and_unload'", "m.merge_and_unload()"),
    ],
    "wrong_object": [
        ("whole-comparison", "special token", "AttributeError: 'bool' object has no attribute 'sum'", "(ids == image_token_id).sum()"),
        ("dict-as-object", "load_state_dict", "AttributeError: 'collections.OrderedDict' object has no attribute 'eval'", "m.eval()"),
        ("torch-method-in-jax", "expand_dims", "AttributeError: 'jaxlib.ArrayImpl' object has no attribute 'unsqueeze'", "m.unsqueeze(0)"),
        ("other-type", "written for a dict", "AttributeError: 'list' object has no attribute 'items'", "rows.items()"),
        ("", "", "AttributeError: 'list' object has no attribute 'items'", "run()", LIBRARY),
    ],
}  # fmt: skip
