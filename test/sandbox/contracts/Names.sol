// SPDX-License-Identifier: MIT
pragma solidity ^0.8.26;

/// A stand-in for ENS, behind the Universal Resolver's interface (ENSIP-23). Anyone may set any name.
contract Names {
    enum Kind { Unregistered, Onchain, EthereumOnly, Offchain }

    error ResolverNotFound(bytes name);
    error UnsupportedResolverProfile(bytes4 selector);
    error OffchainLookup(address sender, string[] urls, bytes callData, bytes4 callback, bytes extraData);

    bytes4 private constant ADDR = bytes4(keccak256("addr(bytes32)"));

    mapping(bytes => Kind) private kinds;
    mapping(bytes32 => mapping(uint256 => bytes)) private addresses;

    /// `name` is DNS-encoded. EthereumOnly stands for a resolver from before ENSIP-9.
    function register(bytes calldata name, Kind kind) external {
        kinds[name] = kind;
    }

    function setAddr(bytes32 node, uint256 coinType, bytes calldata value) external {
        addresses[node][coinType] = value;
    }

    function resolve(bytes calldata name, bytes calldata data) public view returns (bytes memory, address) {
        Kind kind = kinds[name];
        if (kind == Kind.Unregistered) revert ResolverNotFound(name);
        if (kind == Kind.Offchain) revert OffchainLookup(address(this), new string[](0), data, 0, "");
        bytes32 node = bytes32(data[4:36]);
        if (bytes4(data) == ADDR) return (abi.encode(address(bytes20(addresses[node][60]))), address(this));
        if (kind == Kind.EthereumOnly) revert UnsupportedResolverProfile(bytes4(data));
        return (abi.encode(addresses[node][uint256(bytes32(data[36:68]))]), address(this));
    }

    function resolveWithGateways(bytes calldata name, bytes calldata data, string[] calldata)
        external
        view
        returns (bytes memory, address)
    {
        return resolve(name, data);
    }
}
