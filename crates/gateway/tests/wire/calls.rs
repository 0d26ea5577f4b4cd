use std::sync::Arc;

use canvas_gateway::{Call, Deliver};

use super::*;

/// `count` says how many rows the recording in its arguments has. `wait` ends when `release` is dropped.
fn tools() -> (Workers, crossbeam_channel::Sender<()>) {
    let (release, released) = crossbeam_channel::bounded(0);
    let run = move |call: Call, deliver: Deliver| match call.tool.as_str() {
        "count" => Ok(deliver(&json!(steps(call.arguments["file"].as_str().unwrap().as_ref()).len()), Some(b"png"))?),
        "wait" => Ok(deliver(&json!(released.recv().is_err()), None)?),
        "whose" => Ok(deliver(&json!([call.agent, call.workspace]), None)?),
        other => anyhow::bail!("there is no tool {other}"),
    };
    (Workers { run_tool: Some(Arc::new(run)), listen: None }, release)
}

fn call(id: u32, tool: &str, arguments: Value) -> Value {
    json!({"type": "call", "id": id, "tool": tool, "arguments": arguments, "agent": "a", "workspace": "/shown"})
}

#[test]
fn a_call_follows_what_was_logged_and_holds_up_nothing() {
    let (workers, release) = tools();
    let bench = Bench::with(Options::default(), workers);
    let mut worker = bench.worker(1);
    let file = worker.open(1, "w");
    worker.send(&call(1, "wait", json!({})), &[]);
    (0..200).for_each(|step| worker.log(1, json!([scalar(step)])));
    worker.send(&call(2, "count", json!({"file": file})), &[]);
    worker.settle();
    assert_eq!(worker.receive(), (json!({"v": 1, "type": "reply", "id": 2, "result": 200}), vec![b"png".to_vec()]));

    worker.send(&call(3, "nothing", json!({})), &[]);
    assert_eq!(worker.expect("reply"), json!({"v": 1, "type": "reply", "id": 3, "error": "there is no tool nothing"}));
    worker.send(&json!({"type": "call", "id": 4}), &[]);
    assert_eq!(worker.expect("reply")["error"], "`tool` is missing");
    drop(release);
    assert_eq!(worker.expect("reply")["id"], 1);
}

#[test]
fn only_a_local_worker_chooses_its_workspace() {
    let (bench, address, token) = Bench::listening(Options::default(), tools().0);
    let (remote, mut greeting) = (Dealer::connect(&address), hello(2));
    greeting["token"] = token.into();
    remote.send(&greeting, &[]);
    remote.expect("welcome");
    for (worker, workspace) in [(bench.worker(1), json!("/shown")), (remote, Value::Null)] {
        worker.send(&call(1, "whose", json!({})), &[]);
        assert_eq!(worker.expect("reply")["result"], json!(["a", workspace]));
    }
}
