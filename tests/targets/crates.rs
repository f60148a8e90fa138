// Strings, vectors, smart pointers and enums in Rust, by reference and by value.
// build: rustc -g
// variant: crates-optimised rustc -g -O
#![allow(dead_code)]
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Debug)]
enum Message {
    Quit,
    Move { x: i32, y: i32 },
    Write(String),
    Colour(u8, u8, u8),
}

#[derive(Debug)]
struct Node {
    value: i32,
    next: Option<Box<Node>>,
}

#[derive(Debug)]
struct Order {
    id: u32,
    name: String,
    tags: Vec<&'static str>,
}

macro_rules! keep {
    ($($value:expr),*) => { $(if std::env::args().count() > 5 { println!("{:?}", $value) })* };
}

#[inline(never)]
fn texts(name: &String, part: &str, path: &Path, boxed: &Box<str>, shared: &Rc<str>) {
    keep!(name, part, path, boxed, shared);
}

#[inline(never)]
fn lists(all: &Vec<i32>, some: &[f64], words: &Vec<String>, none: &Vec<u64>, long: &[u16]) {
    keep!(all, some, words, none, long);
}

#[inline(never)]
fn options(byte: &Option<u8>, text: &Option<String>, nothing: &Option<String>, letter: &Option<char>) {
    keep!(byte, text, nothing, letter);
}

#[inline(never)]
fn message(message: &Message) {
    keep!(message);
}

#[inline(never)]
fn pointers(list: &Box<Node>, shared: &Rc<String>, atomic: &Arc<(i32, bool)>) {
    keep!(list, shared, atomic);
}

#[inline(never)]
fn order(order: &Order) {
    keep!(order);
}

#[inline(never)]
fn owned(name: String, count: Option<i32>, all: Vec<u8>, near: Option<&i64>, last: u8) -> Option<u32> {
    keep!(name, count, all, near);
    count.map(|count| count as u32 + last as u32)
}

#[inline(never)]
fn greet(name: Option<&str>, ratio: Option<f32>, done: Result<(), u8>) -> String {
    keep!(ratio, done);
    format!("hello {}", name.unwrap_or("you"))
}

fn main() {
    let one = std::env::args().count();
    let long: Vec<u16> = (0..1000 * one as u16).collect();
    let tail = Node { value: 2, next: None };
    let name = format!("caf{}", "é".repeat(one));

    texts(&name, &"viewXXX"[..3 + one], Path::new(&"/tmp/"[..3 + one]), &"box".into(), &"rc".into());
    lists(&vec![4, 5, 6], &[0.5, 1.5, 9.0][..1 + one], &vec!["a".into(), "b\n".into()], &vec![], &long);
    options(&Some(7), &Some("fig".into()), &None, &Some('x'));
    for each in [Message::Quit, Message::Move { x: 1, y: -2 }, Message::Write("hi".into()), Message::Colour(1, 2, 3)] {
        message(&each);
    }
    pointers(&Box::new(Node { value: 1, next: Some(Box::new(tail)) }), &Rc::new("rc".into()), &Arc::new((3, true)));
    order(&Order { id: 7, name: "pear".into(), tags: vec!["ripe", "green"] });
    owned(name, Some(4 * one as i32), vec![1, 2], Some(&(8 + one as i64)), one as u8);
    greet(Some(&"bob!"[..2 + one]), Some(0.5 * one as f32), Ok(()));
}
