mod abap;
mod sandbox;
#[tokio::main]
async fn main() {
    println!("{}", sandbox::start(sandbox::Options::default()).unwrap());
    std::future::pending::<()>().await
}
