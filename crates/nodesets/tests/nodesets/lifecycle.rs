use super::*;

const COUNTER: &str = r#"
class Count:
    def __init__(self): self.count = 0
    def __call__(self, step: int) -> int:
        self.count += 1
        return self.count
    def close(self): print("closed at", self.count)
def pid() -> int: return os.getpid()
def crash() -> int: os._exit(7)
def hang() -> int:
    print("hanging")
    time.sleep(1000)
"#;

#[test]
fn each_run_has_its_own_objects_which_a_snapshot_keeps() {
    let bench = bench!();
    bench.save("a.py", COUNTER);
    let (mut one, mut other) = (bench.looping("a__Count"), bench.looping("a__Count"));
    assert_eq!([iterate(&mut one), iterate(&mut one), iterate(&mut other), iterate(&mut one)], [1, 2, 1, 3]);
    other.resume(&one.snapshot().unwrap()).unwrap();
    assert_eq!([iterate(&mut other), iterate(&mut other), iterate(&mut one)], [4, 5, 4]);
    until(|| bench.log().contains("closed at 1"));
}

#[test]
fn the_last_good_version_outlasts_a_bad_save_and_a_crash() {
    let bench = bench!();
    let version = |number: &str| format!("def version(step: int = 0) -> int: return {number}\n{COUNTER}");
    bench.save("a.py", &version("1"));
    let (mut run, mut counting) = (bench.looping("a__version"), bench.looping("a__Count"));
    assert_eq!([iterate(&mut run), iterate(&mut counting)], [1, 1]);
    let revision = bench.sets.revision();
    bench.save("a.py", &version("2"));
    assert_eq!([iterate(&mut run), iterate(&mut counting)], [2, 1]);
    assert!(bench.sets.revision() > revision);

    bench.save("a.py", &version("3 +"));
    assert_eq!(bench.failure(), "SyntaxError: invalid syntax (a.py, line 3). The last good version still runs.");
    assert!(bench.sets.flaws()[0].cause.contains("return 3 +"));
    assert_eq!([iterate(&mut run), iterate(&mut counting)], [2, 2]);

    assert_eq!(bench.fire("a__crash", &[]).unwrap_err(), "its worker ended with exit status 7");
    assert_eq!(iterate(&mut run), 2);
    assert_eq!(finish(counting).unwrap_err(), "what it remembered is gone: its worker ended with exit status 7");
    assert_eq!(bench.sets.flaws().len(), 1);

    bench.save("a.py", &format!("{}def initialise(): raise OSError('no weights')", version("4")));
    assert!(bench.failure().starts_with("OSError: no weights"), "{}", bench.failure());
    bench.save("a.py", &version("5"));
    assert_eq!((iterate(&mut run), bench.worker().health), (json!(5), Health::Running));
}

#[test]
fn a_hung_node_fails_and_its_worker_is_replaced() {
    let bench = bench!();
    bench.save("a.py", COUNTER);
    let first = bench.result("a__pid");
    let cause = finish(bench.once(json!({"type": "a__hang", "time_limit": 1}), &[])).unwrap_err();
    assert_eq!(cause, "it ran past its time limit of 1 s: its worker did not answer, and was ended");
    assert_ne!(bench.result("a__pid"), first);
    until(|| bench.log().contains("in hang"));
    let is_alive =
        || std::process::Command::new("kill").args(["-0", &first.to_string()]).output().unwrap().status.success();
    until(|| !is_alive());
}

#[test]
fn a_stop_interrupts_a_node_and_keeps_its_worker() {
    let bench = bench!();
    bench.save("a.py", COUNTER);
    let (first, mut executor) =
        (bench.result("a__pid"), bench.once(json!({"type": "a__hang", "time_limit": 900}), &[]));
    let watch = executor.watch();
    let run = std::thread::spawn(move || executor.play(&mut ()));
    until(|| bench.log().contains("hanging"));
    watch.stop();
    assert_eq!(run.join().unwrap(), Progress::Ended(Status::Stopped));
    assert_eq!(bench.result("a__pid"), first);
}

#[test]
fn hooks_run_once_around_a_sets_use() {
    let bench = bench!();
    let hooks = "def initialise(): print('initialised')\ndef shutdown(): time.sleep(0.1); print('shut down')\n";
    bench.save("a.py", &format!("{hooks}{COUNTER}"));
    let graph = Graph { nodes: vec![NodeDef::new("it", "a__pid")], ..Graph::default() };
    bench.sets.load_for(&graph);
    assert_eq!(bench.log(), "");
    bench.sets.prepare(&graph, &|| false).unwrap();
    let stranded = bench.looping("a__Count");
    bench.result("a__pid");

    bench.sets.unload("a.py").unwrap();
    until(|| bench.log() == "initialised\nshut down\n");
    bench.save("a.py", &format!("{hooks}\n{COUNTER}"));
    assert_eq!((bench.worker().health, bench.registry().catalogue().get("a__pid")), (Health::Stopped, None));
    assert!(finish(stranded).unwrap_err().contains("worker load a"));

    bench.sets.load("a.py", false).unwrap();
    bench.sets.prepare(&graph, &|| false).unwrap();
    let log = bench.worker().log.unwrap();
    drop(bench.sets);
    assert_eq!(std::fs::read_to_string(log).unwrap(), "initialised\nshut down\n".repeat(2));
}

#[test]
fn only_the_sets_that_a_graph_uses_are_loaded_for_it() {
    let bench = bench!();
    for name in ["used", "other"] {
        bench.write(&format!("{name}.py"), &format!("#!{}\ndef one() -> int: return 1", bench.python));
    }
    bench.sets.load_for(&Graph { nodes: vec![NodeDef::new("it", "used__one")], ..Graph::default() });
    assert_eq!((bench.sets.workers().len(), bench.result("used__one")), (1, json!(1)));
    std::fs::remove_file(bench.path("used.py")).unwrap();
    bench.load();
    assert_eq!((&*bench.worker().name, bench.registry().catalogue().get("used__one")), ("other.py", None));
}
