/** The API's answer, or an error with its message. */
export async function call(method, path, body, headers) {
  // The origin leaves out any password in the page's address, which fetch would refuse.
  const response = await fetch(location.origin + path, { method, body, headers }).catch(() => {
    throw new Error("The server does not answer, or it refused so large a request.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error.message);
  return answer;
}
